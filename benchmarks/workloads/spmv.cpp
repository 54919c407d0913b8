// CSR rows of about 32 entries, a team per row with an inner parallel reduction.
#include "harness.h"

static void spmv(const int *start, const int *col, const double *val, const double *x, double *y, int rows) {
#pragma omp target teams distribute
  for (int r = 0; r < rows; r++) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int k = start[r]; k < start[r + 1]; k++) sum += val[k] * x[col[k]];
    y[r] = sum;
  }
}

int main() {
  int rows = scaled(1 << 20), *start = new int[rows + 1], *length = random_array<int>(rows, 16, 49, 3);
  start[0] = 0;
  for (int r = 0; r < rows; r++) start[r + 1] = start[r] + length[r];
  int n = start[rows], *col = new int[n];
  for (int r = 0; r < rows; r++)
    for (int k = start[r]; k < start[r + 1]; k++) col[k] = (r + 3 * (k - start[r])) % rows;
  double *val = random_array<double>(n, 0, 1, 1), *x = random_array<double>(rows, 0, 1, 2),
         *y = new double[rows], ms;
#pragma omp target data map(to : start[:rows + 1], col[:n], val[:n], x[:rows]) map(from : y[:rows])
  ms = median_ms([&] { spmv(start, col, val, x, y, rows); });
  bool right = true;
  for (int r = 0; r < rows; r++) {
    double want = 0;
    for (int k = start[r]; k < start[r + 1]; k++) want += val[k] * x[col[k]];
    right &= near(y[r], want);
  }
  return report("spmv", ms, right);
}
