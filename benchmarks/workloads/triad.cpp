// Streaming loop with no reduction: the stock compiler is already close to the limit.
#include "harness.h"

int main() {
  long n = scaled(1L << 26);
  double *a = new double[n], *b = random_array<double>(n, 0, 1, 1), *c = random_array<double>(n, 0, 1, 2), ms;
#pragma omp target data map(from : a[:n]) map(to : b[:n], c[:n])
  ms = median_ms([=] {
#pragma omp target teams distribute parallel for
    for (long i = 0; i < n; i++) a[i] = b[i] + 0.4 * c[i];
  });
  bool right = true;
  for (long i = 0; i < n; i++) right &= near(a[i], b[i] + 0.4 * c[i]);
  return report("triad", ms, right);
}
