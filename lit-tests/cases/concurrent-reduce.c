// Several host threads launch the same reduction kernel at once; launches must not share scratch.
//
// RUN: %sim-run-rewritten 1 sm_90,gfx90a %s

#include "Inputs/verdict.h"
#include <pthread.h>

enum { HOSTS = 8, ROUNDS = 4, N = 5021 };

static void *worker(void *arg) {
  long *slot = arg, id = *slot, wrong = 0;
  for (int r = 0; r < ROUNDS; r++) {
    long got = id, want = id;
#pragma omp target teams distribute parallel for reduction(+ : got)
    for (int i = 0; i < N; i++) got += (i + r) % (id + 2);
    for (int i = 0; i < N; i++) want += (i + r) % (id + 2);
    wrong += got != want;
  }
  *slot = wrong;
  return 0;
}

int main(void) {
  pthread_t th[HOSTS];
  long slot[HOSTS], wrong = 0;
  for (int h = 0; h < HOSTS; h++) { slot[h] = h; if (pthread_create(&th[h], 0, worker, &slot[h])) return 2; }
  for (int h = 0; h < HOSTS; h++) { pthread_join(th[h], 0); wrong += slot[h]; }
  return verdict(wrong);
}
