// Four reductions of mixed type and operator on one loop.
#include "harness.h"

struct Stats {
  double sum;
  float lo, hi;
  int positive;
};

static Stats stats(const float *x, int n) {
  double sum = 0;
  float lo = 1e30f, hi = -1e30f;
  int positive = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum, positive) reduction(min : lo)            \
    reduction(max : hi)
  for (int i = 0; i < n; i++) {
    sum += x[i];
    positive += x[i] > 0;
    lo = x[i] < lo ? x[i] : lo;
    hi = x[i] > hi ? x[i] : hi;
  }
  return {sum, lo, hi, positive};
}

int main() {
  int n = scaled(1L << 26);
  float *x = random_array<float>(n, -1, 2, 1);
  Stats got, want{0, 1e30f, -1e30f, 0};
  double ms;
#pragma omp target data map(to : x[:n])
  ms = median_ms([&] { got = stats(x, n); });
  for (int i = 0; i < n; i++)
    want = {want.sum + x[i], std::min(want.lo, x[i]), std::max(want.hi, x[i]), want.positive + (x[i] > 0)};
  return report("stats", ms,
                near(got.sum, want.sum) && got.lo == want.lo && got.hi == want.hi &&
                    got.positive == want.positive);
}
