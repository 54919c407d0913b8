// Array-section reduction with a data-dependent index.
#include "harness.h"

static void histogram(const unsigned char *x, int n, int *bins) {
  std::fill(bins, bins + 256, 0);
#pragma omp target teams distribute parallel for reduction(+ : bins[:256])
  for (int i = 0; i < n; i++) bins[x[i]]++;
}

int main() {
  int n = scaled(1L << 26), got[256], want[256] = {};
  unsigned char *x = random_array<unsigned char>(n, 0, 256, 1);
  double ms;
#pragma omp target data map(to : x[:n])
  ms = median_ms([&] { histogram(x, n, got); });
  for (int i = 0; i < n; i++) want[x[i]]++;
  return report("histogram", ms, std::equal(got, got + 256, want));
}
