// A sum of 2^14 numbers that the host needs before it goes on.
#include "launches.h"

int main() {
  double *a = random_array<double>(CELLS, 0, 1, 1), total = 0, want = 0, ms;
#pragma omp target data map(to : a[:CELLS])
  ms = median_ms([&] {
    total = 0;
    for (int i = 0; i < repeats(); i++) {
      double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
      for (int j = 0; j < CELLS; j++) sum += a[j];
      total += sum;
    }
  });
  for (int j = 0; j < CELLS; j++) want += a[j];
  return report("small_sum", ms, near(total, want * repeats()));
}
