// A team's array of run-time length takes its memory from the pool once for a row of direct launches.
//
// UNSUPPORTED: llvm20, llvm23
// RUN: %queue-cc %s -o %t && env OMPFORGE_SIM_STATS=1 %t 2>&1 | FileCheck %s
// CHECK: "launches": 12, {{.*}} "libomptarget_launches": 1,

#include "../Inputs/expect.h"

int main(int count, char **words) {
  int n = 40 * count, sums[3] = {0};
#pragma omp target data map(sums)
  for (int round = 0; round < 12; round++) {
#pragma omp target teams distribute
    for (int team = 0; team < 3; team++) {
      int row[n];
#pragma omp parallel for
      for (int i = 0; i < n; i++) row[i] = team + round + i;
      sums[team] += row[n - 1];
    }
    if (round == 5) omp_get_wtime();
  }
  for (int team = 0; team < 3; team++) EXPECT(sums[team] == 12 * (team + 39) + 66);
}
