// A tile of 56 KiB fits AMD's shared memory. On NVIDIA it goes to the launch's scratch memory.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-team-memory \
// RUN:   | FileCheck %s --implicit-check-not='@{{large.*team|__kmpc|malloc}}'
// RUN: %raw-ir gfx90a %s | %opt-twice -passes=omp-team-memory | FileCheck %s --check-prefixes=CHECK,AMD
// RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=REMARK
// RUN: %sim-run sm_90,gfx90a %s

// CHECK-DAG: @small{{.*}}.team = internal addrspace(3) global [512 x i8]
// AMD-DAG:   @large{{.*}}.team = internal addrspace(3) global [57344 x i8]

#include "../Inputs/expect.h"

enum { ROWS = 6, LARGE = 14336, SMALL = 128 };

int main(void) {
  int out[ROWS][SMALL];
#pragma omp target teams distribute thread_limit(64)
  for (int row = 0; row < ROWS; row++) {
    int large[LARGE], small[SMALL];
#pragma omp parallel for
    for (int i = 0; i < SMALL; i++) {
      // REMARK: budget.c:[[@LINE+1]]:{{.*}} too large for shared memory and lives in global {{.*}} [OF302]
      large[LARGE - 1 - 100 * i] = row + i;
      small[i] = 100 * (SMALL - 1 - i);
    }
#pragma omp parallel for
    for (int i = 0; i < SMALL; i++) out[row][i] = large[LARGE - 1 - small[i]];
  }
  for (int row = 0; row < ROWS; row++)
    for (int i = 0; i < SMALL; i++) EXPECT(out[row][i] == row + SMALL - 1 - i);
}
