// Long array-section reduction over a collapsed nest. -DRUNTIME_LENGTH makes the length a run-time value.
#include "harness.h"
constexpr int side = 24, terms = 8;

static void accumulate(const double *samples, const double *weights, int count, double *table, int cells) {
  std::fill(table, table + cells, 0.0);
#ifdef RUNTIME_LENGTH
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : table[:cells])
#else
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : table[:side * side])
#endif
  for (int cell = 0; cell < cells; cell++)
    for (int s = 0; s < count; s++) {
      double product = 1;
      for (int t = 0; t < terms; t++) product *= 1 + samples[s * terms + t] * weights[cell * terms + t];
      table[cell] += product;
    }
}

int main() {
  int count = scaled(1 << 15), cells = side * side;
  double *samples = random_array<double>(count * terms, 0, 1, 1),
         *weights = random_array<double>(cells * terms, 0, 1, 2);
  double *table = new double[cells], ms;
#pragma omp target data map(to : samples[:count * terms], weights[:cells * terms])
  ms = median_ms([&] { accumulate(samples, weights, count, table, cells); });
  bool right = true;
  for (int cell = 0; cell < cells; cell++) {
    double want = 0;
    for (int s = 0; s < count; s++) {
      double product = 1;
      for (int t = 0; t < terms; t++) product *= 1 + samples[s * terms + t] * weights[cell * terms + t];
      want += product;
    }
    right &= near(table[cell], want);
  }
  return report("pair_table", ms, right);
}
