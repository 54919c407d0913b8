// The API's answers are right in sequential code, in a region, and in a nested one, which one thread runs.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-spmd \
// RUN:   | FileCheck %s --implicit-check-not='@{{__kmpc|omp_get|omp_in|malloc}}'
// RUN: %sim-run sm_90,gfx90a %s
// RUN: %sim-run gfx1100 %s -O0

// CHECK: define {{.*}} @__omp_offloading

#include "../Inputs/expect.h"
#include <string.h>

enum { TEAMS = 2, THREADS = 37 };

typedef struct {
  int team, teams, thread, threads, level, active, parallel, outer_thread, outer_size, beyond;
} Place;

static void locate(Place *place) {
  *place = (Place){omp_get_team_num(),   omp_get_num_teams(),
                   omp_get_thread_num(), omp_get_num_threads(),
                   omp_get_level(),      omp_get_active_level(),
                   omp_in_parallel(),    omp_get_ancestor_thread_num(1),
                   omp_get_team_size(1), omp_get_team_size(3)};
}

static int same(Place left, Place right) { return !memcmp(&left, &right, sizeof left); }

int main(void) {
  Place before[TEAMS], after[TEAMS], inside[TEAMS][THREADS], nested[TEAMS][THREADS];
  int sums[TEAMS][THREADS];
#pragma omp target teams num_teams(TEAMS) thread_limit(64)
  {
    int team = omp_get_team_num();
    locate(&before[team]);
#pragma omp parallel num_threads(THREADS)
    {
      int me = omp_get_thread_num(), sum = me;
#pragma omp parallel
      locate(&nested[team][me]);
#pragma omp parallel for reduction(+ : sum)
      for (int i = 0; i < 10; i++) sum += i;
      sums[team][me] = sum;
      locate(&inside[team][me]);
    }
    locate(&after[team]);
  }
  for (int team = 0; team < TEAMS; team++) {
    EXPECT(same(before[team], (Place){team, TEAMS, 0, 1, 0, 0, 0, -1, -1, -1}));
    EXPECT(same(after[team], before[team]));
    for (int me = 0; me < THREADS; me++) {
      EXPECT(same(inside[team][me], (Place){team, TEAMS, me, THREADS, 1, 1, 1, me, THREADS, -1}));
      EXPECT(same(nested[team][me], (Place){team, TEAMS, 0, 1, 2, 1, 1, me, THREADS, -1}));
      EXPECT(sums[team][me] == me + 45);
    }
  }
}
