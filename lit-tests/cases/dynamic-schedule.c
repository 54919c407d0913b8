// schedule(dynamic) with a reduction: every iteration must run exactly once per launch.
//
// RUN: %sim-run-rewritten 1 sm_90,gfx90a %s
// RUN: %sim-run-rewritten 1 sm_90 %s -O0

#include "Inputs/verdict.h"

enum { LAUNCHES = 2 };

static long uneven(int *visits, int n) {
  long total = 0;
#pragma omp target teams distribute parallel for num_teams(32) thread_limit(64) schedule(dynamic, 6) reduction(+ : total)
  for (int i = 0; i < n; i++) {
    visits[i]++;
    for (int k = 0; k < i % 50; k++) total += (i ^ k) & 7;
  }
  return total;
}

int main(void) {
  int n = 20011, *visits = calloc(n, sizeof *visits);
  long got = 0, want = 0, wrong = 0;
#pragma omp target data map(tofrom : visits[:n])
  for (int launch = 0; launch < LAUNCHES; launch++) got = uneven(visits, n);
  for (int i = 0; i < n; i++) {
    wrong += visits[i] != LAUNCHES;
    for (int k = 0; k < i % 50; k++) want += (i ^ k) & 7;
  }
  return verdict(wrong + (got != want));
}
