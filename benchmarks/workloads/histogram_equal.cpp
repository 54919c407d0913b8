// The histogram with every input byte equal, so that all threads update one element.
#include "harness.h"

static void histogram(const unsigned char *x, int n, int *bins) {
  std::fill(bins, bins + 256, 0);
#pragma omp target teams distribute parallel for reduction(+ : bins[:256])
  for (int i = 0; i < n; i++) bins[x[i]]++;
}

int main() {
  int n = scaled(1L << 26), got[256], want[256] = {};
  unsigned char *x = random_array<unsigned char>(n, 77, 77, 1);
  double ms;
#pragma omp target data map(to : x[:n])
  ms = median_ms([&] { histogram(x, n, got); });
  want[77] = n;
  return report("histogram_equal", ms, std::equal(got, got + 256, want));
}
