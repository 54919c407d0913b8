// A reduction runs in fewer teams than num_teams names only if none of them was promised iterations.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-loops | FileCheck %s
// RUN: %sim-run sm_90 %s

#include "../Inputs/expect.h"

enum { TEAMS = 4200 };

// CHECK-LABEL: define {{.*}}_promised_l
// CHECK-NOT:   @llvm.umin.i32(i32 %{{.*}}, i32 {{2048|4096}})
int promised(void) {
  int teams = 0;
#pragma omp target teams distribute parallel for num_teams(TEAMS) thread_limit(1) dist_schedule(static)     \
    reduction(+ : teams)
  for (int i = 0; i < TEAMS; i++) teams = 1;
  return teams;
}

// CHECK-LABEL: define {{.*}}_not_promised_l
// CHECK:       @llvm.umin.i32(i32 %{{.*}}, i32 {{2048|4096}})
int not_promised(void) {
  int sum = 0;
#pragma omp target teams distribute parallel for num_teams(TEAMS) thread_limit(1) reduction(+ : sum)
  for (int i = 0; i < TEAMS; i++) sum++;
  return sum;
}

int main(void) { EXPECT(promised() == TEAMS && not_promised() == TEAMS); }
