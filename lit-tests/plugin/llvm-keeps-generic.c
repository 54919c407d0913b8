// LLVM's own flag against SPMD conversion holds for the plugin too.
//
// RUN: %remarks sm_90 %s -mllvm -openmp-opt-disable-spmdization | FileCheck %s --check-prefix=KEPT
// RUN: %remarks sm_90 %s -mllvm -openmp-opt-disable-spmdization=false | FileCheck %s --check-prefix=CONVERTED

// KEPT:      it needs omp-spmd, which is disabled [OF205]
// CONVERTED: [OF101]
void fill(int *a, int n) {
#pragma omp target teams distribute
  for (int row = 0; row < n; row++)
#pragma omp parallel for
    for (int column = 0; column < n; column++) a[row * n + column] = row;
}
