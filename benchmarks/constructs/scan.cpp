// The running sums of a million numbers, in one team.
#include "../workloads/harness.h"
#include <numeric>

static void running_sums(const int *x, int *y, int n) {
#pragma omp target
  {
    int sum = 0;
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < n; i++) {
      sum += x[i];
#pragma omp scan inclusive(sum)
      y[i] = sum;
    }
  }
}

int main() {
  int n = scaled(1000000), *x = random_array<int>(n, 0, 100, 1), *y = new int[n];
  double ms;
#pragma omp target data map(to : x[:n]) map(from : y[:n])
  ms = median_ms([&] { running_sums(x, y, n); });
  std::partial_sum(x, x + n, x);
  return report("scan", ms, std::equal(x, x + n, y));
}
