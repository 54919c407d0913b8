// Three parallel regions per row, joined by team-local scalars.
#include "harness.h"

static void softmax(const float *x, float *y, int rows, int cols) {
#pragma omp target teams distribute
  for (int r = 0; r < rows; r++) {
    const float *in = x + long(r) * cols;
    float *out = y + long(r) * cols, top = -1e30f, total = 0;
#pragma omp parallel for reduction(max : top)
    for (int c = 0; c < cols; c++) top = in[c] > top ? in[c] : top;
#pragma omp parallel for reduction(+ : total)
    for (int c = 0; c < cols; c++) total += expf(in[c] - top);
    float scale = 1 / total;
#pragma omp parallel for
    for (int c = 0; c < cols; c++) out[c] = expf(in[c] - top) * scale;
  }
}

int main() {
  int rows = scaled(1 << 15), cols = 1024;
  long n = long(rows) * cols;
  float *x = random_array<float>(n, -2, 2, 1), *y = new float[n];
  double ms;
#pragma omp target data map(to : x[:n]) map(from : y[:n])
  ms = median_ms([&] { softmax(x, y, rows, cols); });
  bool right = true;
  for (long r = 0; r < rows; r++) {
    double total = 0;
    for (int c = 0; c < cols; c++) total += exp(x[r * cols + c]);
    for (int c = 0; c < cols; c++) right &= near(y[r * cols + c] * total, exp(x[r * cols + c]), 1e-4);
  }
  return report("softmax", ms, right);
}
