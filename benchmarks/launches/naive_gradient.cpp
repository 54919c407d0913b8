// Conjugate gradients for a tridiagonal matrix, with each step in a function that maps its own vectors.
#include "naive.h"

#define LOOP(...) PRAGMA(omp target teams distribute parallel for __VA_ARGS__) for (int i = 0; i < n; i++)
constexpr double DIAGONAL = 2.02;

[[gnu::noinline]] static double dot(const double *x, const double *y, int n) {
  double sum = 0;
  LOOP(map(to : x[:n], y[:n]) reduction(+ : sum)) sum += x[i] * y[i];
  return sum;
}

[[gnu::noinline]] static void combine(double *y, double a, const double *x, double b, int n) {
  LOOP(map(to : x[:n]) map(y[:n])) y[i] = a * x[i] + b * y[i];
}

[[gnu::noinline]] static void multiply(double *y, const double *x, int n) {
  LOOP(map(to : x[:n]) map(from : y[:n])) y[i] = DIAGONAL * x[i] - (i ? x[i - 1] : 0) - (i < n - 1 ? x[i + 1] : 0);
}

static void solve(double *x, const double *b, double *r, double *p, double *q, int n) {
  std::fill_n(x, n, 0), std::copy_n(b, n, r), std::copy_n(b, n, p);
  TARGET_DATA(map(x[:n]) map(to : r[:n], p[:n]) map(alloc : q[:n])) {
    double old = dot(r, r, n);
    for (int step = 0; step < STEPS && old > 1e-60; step++) {
      multiply(q, p, n);
      double alpha = old / dot(p, q, n);
      combine(x, alpha, p, 1, n), combine(r, -alpha, q, 1, n);
      double next = dot(r, r, n);
      combine(p, 1, r, next / old, n), old = next;
    }
  }
}

int main() {
  int n = scaled(1 << 21);
  double *b = random_array<double>(n, 0, 1, 1);
  std::vector<double> x(n), r(n), p(n), q(n);
  double ms = median_ms([&] { solve(x.data(), b, r.data(), p.data(), q.data(), n); });
  bool right = true;
  for (int i = 1; i < n - 1; i++) right &= near(DIAGONAL * x[i] - x[i - 1] - x[i + 1], b[i], 1e-7);
  return report(NAME("naive_gradient"), ms, right);
}
