// A team's array of run-time length borrows its memory once for a row of direct launches, and in time from the pool.
//
// UNSUPPORTED: llvm20, llvm23
// RUN: %queue-cc %s -o %t && env OMPFORGE_SIM_STATS=1 %t 2>&1 | FileCheck %s
// CHECK: "launches": 80, {{.*}} "allocations": 3{{[0-9]}}, {{.*}} "libomptarget_launches": 1,

#include "../Inputs/expect.h"

int main(int count, char **words) {
  int n = 40 * count, sums[3] = {0};
#pragma omp target data map(sums)
  for (int round = 0; round < 80; round++) {
#pragma omp target teams distribute
    for (int team = 0; team < 3; team++) {
      int row[n];
#pragma omp parallel for
      for (int i = 0; i < n; i++) row[i] = team + round + i;
      sums[team] += row[n - 1];
    }
    if (round > 5) omp_get_wtime();
  }
  for (int team = 0; team < 3; team++) EXPECT(sums[team] == 80 * (team + 39) + 3160);
}
