// A team for each of many small matrices, and a function that opens the parallel region.
#include "../workloads/harness.h"
#include "rows.h"
#ifndef NAME
#define NAME "rows"
#define MULTIPLY multiply
#endif

static void multiply_all(const float *a, const float *x, float *y, int count, int rows, int cols) {
#pragma omp target teams distribute
  for (int m = 0; m < count; m++) MULTIPLY(a + long(m) * rows * cols, x, y + m * rows, rows, cols);
}

int main() {
  int count = scaled(1 << 15), rows = 96, cols = 32, n = count * rows * cols;
  float *a = random_array<float>(n, 0, 1, 1), *x = random_array<float>(cols, 0, 1, 2);
  float *y = new float[count * rows];
  double ms;
#pragma omp target data map(to : a[:n], x[:cols]) map(from : y[:count * rows])
  ms = median_ms([&] { multiply_all(a, x, y, count, rows, cols); });
  bool right = true;
  for (int at = 0; at < count * rows; at++) {
    double want = 0;
    for (int c = 0; c < cols; c++) want += a[(at / rows * cols + c) * rows + at % rows] * x[c];
    right &= near(y[at], want, 1e-4);
  }
  return report(NAME, ms, right);
}
