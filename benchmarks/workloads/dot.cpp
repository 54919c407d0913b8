// Scalar sum across teams over 2^26 elements.
#include "harness.h"

static double dot(const double *a, const double *b, int n) {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

int main() {
  int n = scaled(1L << 26);
  double *a = random_array<double>(n, 0, 1, 1), *b = random_array<double>(n, 0, 1, 2), got, want = 0, ms;
#pragma omp target data map(to : a[:n], b[:n])
  ms = median_ms([&] { got = dot(a, b, n); });
  for (int i = 0; i < n; i++) want += a[i] * b[i];
  return report("dot", ms, near(got, want));
}
