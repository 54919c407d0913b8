// Named teams all run even if scratch memory holds only a few of their tiles at once.
//
// RUN: %remarks gfx90a %s | FileCheck %s
// RUN: %sim-run sm_90,gfx90a %s

// CHECK: [OF302]

#include "../Inputs/expect.h"

enum { TEAMS = 10, THREADS = 64, LENGTH = 20 << 20 };

int main(void) {
  int out[TEAMS][THREADS];
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS)
  {
    int tile[LENGTH], team = omp_get_team_num();
#pragma omp parallel for
    for (int i = 0; i < THREADS; i++) tile[LENGTH - 1 - i] = team * i;
#pragma omp parallel for
    for (int i = 0; i < THREADS; i++) out[team][i] = tile[LENGTH - THREADS + i];
  }
  for (int team = 0; team < TEAMS; team++)
    for (int i = 0; i < THREADS; i++) EXPECT(out[team][i] == team * (THREADS - 1 - i));
}
