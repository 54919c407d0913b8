// User-defined reduction on a padded struct with a non-zero identity; ties go to the lower index.
//
// RUN: %sim-run-rewritten 1 sm_90,gfx90a %s

#include "Inputs/verdict.h"

enum { LAUNCHES = 2 };

typedef struct { double value; int where; } Best;
#pragma omp begin declare target
static inline Best better(Best a, Best b) {
  return b.value < a.value || (b.value == a.value && b.where < a.where) ? b : a;
}
#pragma omp end declare target
#pragma omp declare reduction(lowest : Best : omp_out = better(omp_out, omp_in)) \
    initializer(omp_priv = (Best){1e300, 0x7fffffff})

static Best argmin(const double *x, int n) {
  Best b = {1e300, 0x7fffffff};
#pragma omp target teams distribute parallel for reduction(lowest : b)
  for (int i = 0; i < n; i++) b = better(b, (Best){x[i], i});
  return b;
}

int main(void) {
  int n = (1 << 17) + 5;
  double *x = malloc(n * sizeof *x);
  Best want = {1e300, 0x7fffffff}, got = want;
  for (int i = 0; i < n; i++) { x[i] = 10 + (((i + 977u) * 2654435761u) >> 13); want = better(want, (Best){x[i], i}); }
#pragma omp target data map(to : x[:n])
  for (int launch = 0; launch < LAUNCHES; launch++) got = argmin(x, n);
  return verdict(got.value != want.value || got.where != want.where);
}
