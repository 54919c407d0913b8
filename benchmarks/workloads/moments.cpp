// Short array-section reduction: every iteration adds to every element.
#include "harness.h"

static void moments(const double *x, int n, double *m) {
  std::fill(m, m + 8, 0.0);
#pragma omp target teams distribute parallel for reduction(+ : m[:8])
  for (int i = 0; i < n; i++) {
    double power = 1;
    for (int k = 0; k < 8; k++) m[k] += power *= x[i];
  }
}

int main() {
  int n = scaled(1L << 25);
  double *x = random_array<double>(n, 0, 1, 1), got[8], want[8] = {}, ms;
#pragma omp target data map(to : x[:n])
  ms = median_ms([&] { moments(x, n, got); });
  for (int i = 0; i < n; i++) {
    double power = 1;
    for (int k = 0; k < 8; k++) want[k] += power *= x[i];
  }
  bool right = true;
  for (int k = 0; k < 8; k++) right &= near(got[k], want[k]);
  return report("moments", ms, right);
}
