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

// An even number of sweeps leaves the result in `grid`. Returns how many there were.
static int relax(double *grid, double *spare, int n) {
  double *old = grid, *next = spare, change = 1;
  int step = 0;
  TARGET_DATA(map(grid[:n * n], spare[:n * n]))
  for (; step < STEPS && change > 0; step++) change = sweep(old, next, n), std::swap(old, next);
  return step;
}

int main() {
  int n = scaled(2048, 2);
  std::vector<double> one(n * n), other(n * n);
  // One wave of the grid, which each sweep shrinks by the same factor.
  auto wave = [n](int i) { return sin(M_PI * (i % n) / (n - 1)) * sin(M_PI * (i / n) / (n - 1)); };
  for (int i = 0; i < n * n; i++) one[i] = wave(i);
  long calls = 0;
  bool right = true;
  double ms = median_ms([&] { right &= relax(one.data(), other.data(), n) == STEPS, calls++; });
  for (int i = 0; i < n * n; i++) right &= near(one[i], wave(i) * pow(cos(M_PI / (n - 1)), calls * STEPS));
  return report(NAME("naive_jacobi"), ms, right);
}
