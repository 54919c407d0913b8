// A distribute loop without a parallel region spreads over all threads, if nothing can tell.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-loops | FileCheck %s
// RUN: %remarks gfx90a %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF114
// RUN: %sim-run sm_90,gfx90a %s

// CHECK:     @ompforge_launch_1_128_{{.*}}_spread_l
// CHECK-NOT: @ompforge_launch

#include "../Inputs/expect.h"

enum { N = 5000 };
int hits[N];

void spread(int n) {
  // REMARK: threads-as-teams.c:[[@LINE+1]]:{{.*}} every thread acts as a team{{.*}} [OF114]
#pragma omp target teams distribute
  for (int i = 0; i < n; i++) {
    int digits[4];
    for (int k = 0; k < 4; k++) digits[k] = i + k;
    hits[i] += digits[i % 4] - i % 4;
  }
}

void named_teams(int n) {
  // REMARK: threads-as-teams.c:[[@LINE+1]]:{{.*}} [OF100]
#pragma omp target teams distribute num_teams(3)
  for (int i = 0; i < n; i++) hits[i] += i;
}

void observed(int n) {
  // REMARK: threads-as-teams.c:[[@LINE+1]]:{{.*}} [OF100]
#pragma omp target teams distribute
  for (int i = 0; i < n; i++) hits[i] += omp_get_team_num() < omp_get_num_teams() ? i : 0;
}

int main(void) {
  spread(N), spread(1), spread(70), named_teams(70), observed(70);
  for (int i = 0; i < N; i++) EXPECT(hits[i] == (i < 70 ? 4 * i : i));
}
