// A team-local array shared by two short parallel loops.
#include "harness.h"

static void smooth(const float *x, float *y, int rows, int cols) {
#pragma omp target teams distribute
  for (int r = 0; r < rows; r++) {
    float line[512];
#pragma omp parallel for
    for (int c = 0; c < cols; c++) line[c] = x[long(r) * cols + c] * x[long(r) * cols + c];
#pragma omp parallel for
    for (int c = 0; c < cols; c++) y[long(r) * cols + c] = line[c] + line[(c + 1) % cols];
  }
}

int main() {
  int rows = scaled(1 << 15), cols = 500 + rows % 7;
  long n = long(rows) * cols;
  float *x = random_array<float>(n, 0, 1, 1), *y = new float[n];
  double ms;
#pragma omp target data map(to : x[:n]) map(from : y[:n])
  ms = median_ms([&] { smooth(x, y, rows, cols); });
  bool right = true;
  for (long i = 0; i < n; i++) {
    float next = x[i - i % cols + (i % cols + 1) % cols];
    right &= near(y[i], x[i] * x[i] + next * next, 1e-5);
  }
  return report("row_scratch", ms, right);
}
