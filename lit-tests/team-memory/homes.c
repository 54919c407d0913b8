// A globalized local goes back to the stack unless other threads can change it or are shown it.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-team-memory \
// RUN:   | FileCheck %s --implicit-check-not=@__kmpc --implicit-check-not='.team{{[0-9]*}} ='
// RUN: %raw-ir gfx90a %s | %opt-twice -passes=omp-team-memory \
// RUN:   | FileCheck %s --implicit-check-not=@__kmpc --implicit-check-not='.team{{[0-9]*}} ='
// RUN: %remarks gfx1100 %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF30
// RUN: %sim-run sm_90,gfx1100 %s
// RUN: %sim-run gfx90a %s -O0

#include "../Inputs/expect.h"

enum { TEAMS = 3, THREADS = 64 };
int out[TEAMS][THREADS];

// The region only reads the array, so every thread keeps an equal copy.
void replicated(void) {
  // REMARK: homes.c:[[@LINE+1]]:{{.*}} [OF100]
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS)
  {
    int weights[4];
    for (int i = 0; i < 4; i++) weights[i] = omp_get_team_num() + i;
#pragma omp parallel for
    for (int i = 0; i < THREADS; i++) out[omp_get_team_num()][i] = weights[i % 4];
  }
}

// CHECK: @tile{{.*}}.team = internal addrspace(3) global [256 x i8]
void shared(void) {
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS)
  {
    int tile[THREADS];
#pragma omp parallel for
    // REMARK: homes.c:[[@LINE+1]]:{{.*}} team variable takes 256 bytes of team memory [OF300]
    for (int i = 0; i < THREADS; i++) tile[i] = omp_get_team_num() * i;
#pragma omp parallel for
    for (int i = 0; i < THREADS; i++) out[omp_get_team_num()][i] = tile[THREADS - 1 - i];
  }
}

#pragma omp begin declare target
int *published[TEAMS][THREADS];
#pragma omp end declare target

// CHECK: @mine{{.*}}.team = internal addrspace(3) global [1024 x i8]
static int from_neighbour(int team, int me) {
  // REMARK: homes.c:[[@LINE+1]]:{{.*}} a place for each thread in team memory [OF301]
  int mine = team + me;
  published[team][me] = &mine;
#pragma omp barrier
  int theirs = *published[team][(me + 1) % THREADS];
#pragma omp barrier
  return theirs;
}

void for_each_thread(void) {
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS)
#pragma omp parallel
  out[omp_get_team_num()][omp_get_thread_num()] = from_neighbour(omp_get_team_num(), omp_get_thread_num());
}

__attribute__((noinline)) static void twice(int *value) { *value *= 2; }

// The address escapes, but no other thread can come by it.
static int doubled(int value) { return twice(&value), value; }

void unseen(void) {
  // REMARK: homes.c:[[@LINE+1]]:{{.*}} [OF100]
#pragma omp target teams distribute parallel for
  for (int i = 0; i < TEAMS * THREADS; i++) out[i / THREADS][i % THREADS] = doubled(i);
}

#define EXPECT_ALL(value)                                                                                    \
  for (int team = 0; team < TEAMS; team++)                                                                   \
    for (int i = 0; i < THREADS; i++) EXPECT(out[team][i] == (value))

int main(void) {
  replicated();
  EXPECT_ALL(team + i % 4);
  shared();
  EXPECT_ALL(team * (THREADS - 1 - i));
  for_each_thread();
  EXPECT_ALL(team + (i + 1) % THREADS);
  unseen();
  EXPECT_ALL(2 * (team * THREADS + i));
}
