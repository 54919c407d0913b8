// Jacobi sweeps until the change is small, on two grids that swap.
#include "naive.h"

static double sweep(const double *old, double *next, int n) {
  double change = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(max : change) map(old[:n * n], next[:n * n])
  for (int y = 1; y < n - 1; y++)
    for (int x = 1; x < n - 1; x++) {
      int i = y * n + x;
      next[i] = (old[i - 1] + old[i + 1] + old[i - n] + old[i + n]) / 4;
      change = fmax(change, fabs(next[i] - old[i]));
    }
  return change;
}

int main() {
  int n = scaled(2048, 2);
  std::vector<double> one(n * n), other(n * n);
  // One wave of the grid, which each sweep shrinks by the same factor.
  auto wave = [n](int i) { return sin(M_PI * (i % n) / (n - 1)) * sin(M_PI * (i / n) / (n - 1)); };
  for (int i = 0; i < n * n; i++) one[i] = wave(i);
  double *old = one.data(), *next = other.data();
  long sweeps = 0;
  double ms = median_ms([&] {
    double change = 1, *first = old, *second = next;
    TARGET_DATA(map(first[:n * n], second[:n * n]))
    for (int step = 0; step < STEPS && change > 0; step++, sweeps++) change = sweep(old, next, n), std::swap(old, next);
  });
  bool right = true;
  for (int i = 0; i < n * n; i++) right &= near(old[i], wave(i) * pow(cos(M_PI / (n - 1)), sweeps));
  return report(NAME("naive_jacobi"), ms, right);
}
