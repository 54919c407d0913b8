// Teams hand in their results under fences, whose absence only the checker shows.
//
// RUN: %raw-ir gfx90a %s | %opt-twice -passes=omp-reduce | FileCheck %s
// RUN: %sim-run sm_90,gfx90a %s

// CHECK:      load atomic i32, {{.*}} syncscope("agent")
// CHECK:      fence syncscope("agent") acq_rel
// CHECK:      fence syncscope("agent") acq_rel
// CHECK-NEXT: atomicrmw add {{.*}} syncscope("agent")

#include "../Inputs/expect.h"

int main(void) {
  // Records of 256 bytes have 32 places, so of 70 teams some wait for others.
  for (int teams = 20; teams < 100; teams += 50) {
    long sums[32] = {0};
#pragma omp target teams distribute parallel for reduction(+ : sums) num_teams(teams) thread_limit(2)
    for (int i = 0; i < 320; i++) sums[i % 32]++;
    EXPECT(sums[0] == 10 && sums[31] == 10);
  }
}
