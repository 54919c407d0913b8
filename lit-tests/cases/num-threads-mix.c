// Regions of different widths in one kernel. Fewer threads than asked is legal;
// more, or an inconsistent count, is not.
//
// RUN: %sim-run-rewritten 1 sm_90,gfx90a %s

#include "Inputs/verdict.h"

#pragma omp begin declare target
static void crew(int ask, int *ran, int *said, int *idsum) {
#pragma omp parallel num_threads(ask)
  {
    int me = omp_get_thread_num();
#pragma omp atomic
    *ran += 1;
#pragma omp atomic
    *idsum += me;
    if (me == 0) *said = omp_get_num_threads();
  }
}
#pragma omp end declare target

int main(void) {
  enum { K = 6 };
  int ask[K] = {3, 64, 1, 33, 7, 200}, ran[K] = {0}, said[K] = {0}, idsum[K] = {0};
  long wrong = 0;
#pragma omp target teams num_teams(1) thread_limit(96) map(to : ask) map(tofrom : ran, said, idsum)
  for (int k = 0; k < K; k++) crew(ask[k], &ran[k], &said[k], &idsum[k]);
  for (int k = 0; k < K; k++) {
    int want = 0;
    for (int t = 0; t < ran[k]; t++) want += t;
    wrong += ran[k] < 1 || ran[k] > ask[k] || ran[k] > 96 || said[k] != ran[k] || idsum[k] != want;
  }
  return verdict(wrong);
}
