// A 72 KiB team-local array. Legal OpenMP, but too large for the shared memory the optimizer moves it to.
//
// RUN: %sim-run-rewritten 1 sm_90,gfx90a %s

#include "Inputs/verdict.h"

int main(void) {
  enum { T = 8, W = 9216 };
  double *out = malloc(T * W * sizeof *out);
  long wrong = 0;
#pragma omp target teams distribute num_teams(T) map(from : out[:T * W])
  for (int t = 0; t < T; t++) {
    double tile[W];
#pragma omp parallel for
    for (int i = 0; i < W; i++) tile[i] = t * 3 + i % 97;
#pragma omp parallel for
    for (int i = 0; i < W; i++) out[t * W + i] = tile[W - 1 - i] - 2 * tile[(i * 5) % W];
  }
  for (int t = 0; t < T; t++)
    for (int i = 0; i < W; i++)
      wrong += out[t * W + i] != (t * 3 + (W - 1 - i) % 97) - 2 * (t * 3 + (i * 5) % W % 97);
  return verdict(wrong);
}
