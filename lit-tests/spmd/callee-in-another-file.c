// An unknown callee in a sequential part keeps a kernel generic, until a device link brings its body.
//
// RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=KEPT --implicit-check-not=OF10
// RUN: %cc --offload-arch=sm_90 -O3 -foffload-lto -Rpass=ompforge %s %S/Inputs/prepare-row.c -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LINKED
// RUN: %cc --offload-arch=gfx90a -O3 -Rpass=ompforge %s %S/Inputs/prepare-row.c -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LINKED
// RUN: %sim-run sm_90,gfx90a %s %S/Inputs/prepare-row.c -foffload-lto

// LINKED: generic kernel converted to SPMD{{.*}} [OF101]

#include "../Inputs/expect.h"

enum { ROWS = 5, N = 100 };

int prepare_row(int *row, int length);
#pragma omp declare target(prepare_row)

int main(void) {
  int a[ROWS][N] = {0}, b[ROWS][N];
  int total = 0;
#pragma omp target teams distribute reduction(+ : total)
  for (int row = 0; row < ROWS; row++) {
    // KEPT:      callee-in-another-file.c:[[@LINE+2]]:{{.*}} stays in generic mode: 'prepare_row' is called
    // KEPT-SAME: define it in this file, or build with -foffload-lto [OF200]
    int first = prepare_row(a[row], N);
#pragma omp parallel for
    for (int i = 0; i < N; i++) b[row][i] = first + a[row][N - 1 - i];
    total += first;
  }
  EXPECT(total == ROWS);
  for (int row = 0; row < ROWS; row++)
    for (int i = 0; i < N; i++) EXPECT(b[row][i] == N - i + (i == N - 1));
}
