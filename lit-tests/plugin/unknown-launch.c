// The host follows advice only if the launch's argument record has the version that the plugin knows.
//
// RUN: %raw-ir sm_90 %s | %opt -passes=ompforge -o %t.device.bc
// RUN: %stock-cc --offload-arch=sm_90 --offload-host-only -Xclang -fembed-offload-object=%t.device.bc \
// RUN:   -fno-discard-value-names -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes=ompforge -S %t.ll | FileCheck %s --check-prefix=KNOWN
// RUN: sed 's/store i32 [35], ptr/store i32 4, ptr/' %t.ll | %opt -passes=ompforge -pass-remarks-missed=ompforge -S 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not='!ompforge.omp-loops'

// KNOWN: call i32 @__tgt_target_kernel({{.*}} !ompforge.omp-loops
// CHECK: launch left as it was: its argument record has a shape {{.*}} [OF206]

void clear(int *cells, int n) {
#pragma omp target teams distribute parallel for map(cells[ : n])
  for (int i = 0; i < n; i++) cells[i] = 0;
}
