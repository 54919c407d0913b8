// Once an optimizer has taken a loop's counter off the stack, the loop is no longer known to be clang's.
//
// RUN: %raw-ir sm_90 %s | %opt -passes=ompforge -pass-remarks=ompforge -disable-output 2>&1 | FileCheck %s --check-prefix=RAW
// RUN: %raw-ir sm_90 %s | opt -passes=sroa | %opt -passes=ompforge -pass-remarks=ompforge -disable-output 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=OF110

// RAW:   [OF110]
// CHECK: [OF100]

void clear(int *cells, int n) {
#pragma omp target teams distribute parallel for map(cells[ : n])
  for (int i = 0; i < n; i++) cells[i] = 0;
}
