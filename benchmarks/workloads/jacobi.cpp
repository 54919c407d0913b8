// Relaxation sweep under collapse(2) with a max reduction on the residual.
#include "harness.h"

static double relax(const double *u, double *v, int n) {
  double worst = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(max : worst)
  for (int y = 1; y < n - 1; y++)
    for (int x = 1; x < n - 1; x++) {
      int i = y * n + x;
      v[i] = 0.25 * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n]);
      worst = fmax(worst, fabs(v[i] - u[i]));
    }
  return worst;
}

int main() {
  int n = scaled(4096, 2);
  double *u = random_array<double>(n * n, 0, 1, 1), *v = new double[n * n](), got, want = 0, ms;
#pragma omp target data map(to : u[:n * n], v[:n * n])
  ms = median_ms([&] { got = relax(u, v, n); });
  for (int y = 1; y < n - 1; y++)
    for (int x = 1, i = y * n + 1; x < n - 1; x++, i++)
      want = fmax(want, fabs(0.25 * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n]) - u[i]));
  return report("jacobi", ms, near(got, want));
}
