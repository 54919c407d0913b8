// A parallel reduction inside each iteration of a combined construct: the inner region has one thread.
//
// RUN: %sim-run-rewritten 1 sm_90,gfx90a %s

#include "Inputs/verdict.h"

int main(int argc, char **argv) {
  long wrong = 0;
  int rows = 4000 + argc, cols = 96;
  float *x = malloc(rows * cols * sizeof *x), *top = malloc(rows * sizeof *top);
  for (int i = 0; i < rows * cols; i++) x[i] = (i * 7919u) % 1009;
#pragma omp target teams distribute parallel for num_teams(rows) num_threads(128) map(to : x[:rows * cols]) map(from : top[:rows])
  for (int r = 0; r < rows; r++) {
    float best = -1;
#pragma omp parallel for reduction(max : best)
    for (int c = 0; c < cols; c++) best = x[r * cols + c] > best ? x[r * cols + c] : best;
    top[r] = best;
  }
  for (int r = 0; r < rows; r++) {
    float best = -1;
    for (int c = 0; c < cols; c++) best = x[r * cols + c] > best ? x[r * cols + c] : best;
    wrong += top[r] != best;
  }
  return verdict(wrong);
}
