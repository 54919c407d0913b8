// A per-thread array passed to an opaque callee, which the stock compiler moves off the stack.
//
// RUN: %sim-run-rewritten 1 sm_90,gfx90a %s

#include "Inputs/verdict.h"

enum { LAUNCHES = 2 };

#pragma omp begin declare target
__attribute__((weak, noinline)) void powers(double *w, int x) {
  w[0] = 1;
  for (int k = 1; k < 4; k++) w[k] = w[k - 1] * x;
}
static double cubic(int x) {
  double w[4];
  powers(w, x);
  return w[0] + 2 * w[1] - w[2] + 3 * w[3];
}
#pragma omp end declare target

static void eval(double *out, int n) {
  // Few threads, so that the copies fit NVIDIA's default 8 MiB device heap.
#pragma omp target teams distribute parallel for num_teams(64) thread_limit(128)
  for (int i = 0; i < n; i++) out[i] = cubic(i % 100);
}

int main(void) {
  int n = 30011;
  double *out = malloc(n * sizeof *out);
  long wrong = 0;
#pragma omp target data map(from : out[:n])
  for (int launch = 0; launch < LAUNCHES; launch++) eval(out, n);
  for (int i = 0; i < n; i++) { double x = i % 100; wrong += out[i] != 1 + 2 * x - x * x + 3 * x * x * x; }
  return verdict(wrong);
}
