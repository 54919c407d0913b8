// A histogram whose 1,000,000 bins fit neither in shared memory nor on a thread's stack.
#include "harness.h"
constexpr int bin_count = 1000000;

static void histogram(const int *x, int n, int *bins) {
  std::fill(bins, bins + bin_count, 0);
#pragma omp target teams distribute parallel for reduction(+ : bins[:bin_count])
  for (int i = 0; i < n; i++) bins[x[i]]++;
}

int main() {
  int n = scaled(1L << 26), *x = random_array<int>(n, 0, bin_count, 1);
  std::vector<int> got(bin_count), want(bin_count);
  double ms;
#pragma omp target data map(to : x[:n])
  ms = median_ms([&] { histogram(x, n, got.data()); });
  for (int i = 0; i < n; i++) want[x[i]]++;
  return report("histogram_million", ms, got == want);
}
