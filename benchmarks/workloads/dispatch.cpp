// The sequential part calls through a function pointer, so the stock compiler keeps generic mode.
#include "harness.h"
#pragma omp begin declare target

static double damp(double *state) { return *state = 0.5; }

static double boost(double *state) { return *state = 2.0; }

#pragma omp end declare target

static void scale_rows(const double *x, double *y, double *state, const int *kind, int rows, int cols) {
#pragma omp target teams distribute
  for (int r = 0; r < rows; r++) {
    double (*const rules[])(double *) = {damp, boost};
    double factor = rules[kind[r]](&state[r]);
#pragma omp parallel for
    for (int c = 0; c < cols; c++) y[long(r) * cols + c] = factor * x[long(r) * cols + c];
  }
}

int main() {
  int rows = scaled(1 << 17), cols = 256, *kind = random_array<int>(rows, 0, 2, 2);
  long n = long(rows) * cols;
  double *x = random_array<double>(n, 0, 1, 1), *y = new double[n], *state = new double[rows], ms;
#pragma omp target data map(to : x[:n], kind[:rows]) map(from : y[:n], state[:rows])
  ms = median_ms([&] { scale_rows(x, y, state, kind, rows, cols); });
  bool right = true;
  for (long i = 0; i < n; i++)
    right &= y[i] == (kind[i / cols] ? 2.0 : 0.5) * x[i] && state[i / cols] == (kind[i / cols] ? 2.0 : 0.5);
  return report("dispatch", ms, right);
}
