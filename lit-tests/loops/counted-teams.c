// A program that counts its teams, without asking the runtime, finds as many as it may expect.
//
// RUN: %remarks sm_90 %s | FileCheck %s --implicit-check-not='OF11{{[346]}}'
// RUN: env OMP_NUM_TEAMS=2 %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"

enum { ROWS = 1100, MOST = 2 };
int cells[ROWS][2];

void by_reduction(int step) {
  int teams = 0;
#pragma omp target teams reduction(+ : teams)
  {
    // CHECK: counted-teams.c:[[@LINE+1]]:{{.*}} [OF116]
#pragma omp distribute
    for (int row = 0; row < ROWS; row++) cells[row][0] = row;
    teams += step;
  }
  EXPECT(teams <= MOST);
}

void by_effect(void) {
  int teams = 0, *counter = &teams;
#pragma omp target teams map(counter[ : 1])
  {
    __atomic_add_fetch(counter, 1, __ATOMIC_RELAXED);
    // CHECK: counted-teams.c:[[@LINE+1]]:{{.*}} [OF116]
#pragma omp distribute
    for (int row = 0; row < ROWS; row++) cells[row][0] = row;
  }
  EXPECT(teams <= MOST);
}

void by_first_iteration(void) {
  int teams = 0, is_new = 1;
#pragma omp target teams distribute firstprivate(is_new) map(tofrom : teams)
  for (int row = 0; row < ROWS; row++) {
#pragma omp parallel for
    for (int i = 0; i < 2; i++) {
#pragma omp atomic
      teams += is_new && i == 0;
    }
    is_new = 0;
  }
  EXPECT(teams <= MOST);
}

static void enter_and_leave(int *running, int *others) {
#pragma omp atomic capture
  *others = (*running)++;
#pragma omp atomic
  (*running)--;
}

void while_they_run(void) {
  int running = 0;
  // CHECK: counted-teams.c:[[@LINE+1]]:{{.*}} [OF116]
#pragma omp target teams distribute map(tofrom : running)
  for (int row = 0; row < ROWS; row++) enter_and_leave(&running, &cells[row][0]);
#pragma omp target teams distribute map(tofrom : running)
  for (int row = 0; row < ROWS; row++) {
    enter_and_leave(&running, &cells[row][1]);
#pragma omp parallel for
    for (int i = 0; i < 1; i++) cells[row][0] += i;
  }
  for (int row = 0; row < ROWS; row++) EXPECT(cells[row][0] < MOST && cells[row][1] < MOST);
}

// Lanes in lockstep would wait for each other for ever.
void behind_a_lock(void) {
  int lock = 0, count = 0;
  // CHECK: counted-teams.c:[[@LINE+1]]:{{.*}} [OF116]
#pragma omp target teams distribute map(tofrom : lock, count)
  for (int row = 0; row < 100; row++) {
    while (__atomic_exchange_n(&lock, 1, __ATOMIC_SEQ_CST)) {}
#pragma omp flush
    count++;
#pragma omp flush
    __atomic_store_n(&lock, 0, __ATOMIC_SEQ_CST);
  }
  EXPECT(count == 100);
}

// An update whose result nobody sees counts iterations only.
void cannot_count(void) {
  int count = 0, sum = 0;
  // CHECK: counted-teams.c:[[@LINE+1]]:{{.*}} [OF114]
#pragma omp target teams distribute map(tofrom : count) reduction(+ : sum)
  for (int row = 0; row < ROWS; row++) {
    sum++;
#pragma omp atomic
    count++;
  }
  EXPECT(count == ROWS && sum == ROWS);
}

int main(void) { by_reduction(1), by_effect(), by_first_iteration(), while_they_run(), behind_a_lock(), cannot_count(); }
