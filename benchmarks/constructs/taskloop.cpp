// In each team, one thread meets a taskloop.
#include "../workloads/harness.h"

static void scale(const float *x, float *y, int rows, int cols) {
#pragma omp target teams distribute
  for (int r = 0; r < rows; r++) {
#pragma omp parallel
#pragma omp single
#pragma omp taskloop
    for (int c = 0; c < cols; c++) y[r * cols + c] = 2 * x[r * cols + c];
  }
}

int main() {
  int rows = scaled(2048, 2), cols = scaled(8192, 2), n = rows * cols;
  float *x = random_array<float>(n, 0, 1, 1), *y = new float[n];
  double ms;
#pragma omp target data map(to : x[:n]) map(from : y[:n])
  ms = median_ms([&] { scale(x, y, rows, cols); });
  return report("taskloop", ms, std::equal(x, x + n, y, [](float x, float y) { return y == 2 * x; }));
}
