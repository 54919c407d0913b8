// A team per row, with an inner parallel reduction and a sequential store.
#include "harness.h"

static void gemv(const float *a, const float *x, float *y, int rows, int cols) {
#pragma omp target teams distribute
  for (int r = 0; r < rows; r++) {
    float sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int c = 0; c < cols; c++) sum += a[long(r) * cols + c] * x[c];
    y[r] = sum;
  }
}

int main() {
  int rows = scaled(1 << 16), cols = 1024;
  long n = long(rows) * cols;
  float *a = random_array<float>(n, 0, 1, 1), *x = random_array<float>(cols, 0, 1, 2), *y = new float[rows];
  double ms;
#pragma omp target data map(to : a[:n], x[:cols]) map(from : y[:rows])
  ms = median_ms([&] { gemv(a, x, y, rows, cols); });
  bool right = true;
  for (int r = 0; r < rows; r++) {
    double want = 0;
    for (int c = 0; c < cols; c++) want += a[long(r) * cols + c] * x[c];
    right &= near(y[r], want, 1e-4);
  }
  return report("gemv", ms, right);
}
