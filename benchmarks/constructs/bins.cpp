// 20,000 updates to a reduction array of a million doubles.
#include "../workloads/harness.h"
#ifndef NAME
#define NAME "bins"
#define UPDATE(bin) bin += 1
#endif

int main() {
  int length = scaled(1000000), n = scaled(20000), *x = random_array<int>(n, 0, length, 1), calls = 0;
  double *bins = new double[length](), ms;
#pragma omp target data map(to : x[:n])
  ms = median_ms([&] {
#pragma omp target teams distribute parallel for reduction(+ : bins[:length])
    for (int i = 0; i < n; i++) UPDATE(bins[x[i]]);
    calls++;
  });
  for (int i = 0; i < n; i++) bins[x[i]] -= calls;
  return report(NAME, ms, std::count(bins, bins + length, 0) == length);
}
