// Seven-point stencil under collapse(3) with run-time bounds.
#include "harness.h"

static void sweep(const float *u, float *v, int n) {
#pragma omp target teams distribute parallel for collapse(3)
  for (int z = 1; z < n - 1; z++)
    for (int y = 1; y < n - 1; y++)
      for (int x = 1; x < n - 1; x++) {
        int i = (z * n + y) * n + x;
        v[i] = u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n] - 6 * u[i];
      }
}

int main() {
  int n = scaled(400, 3), size = n * n * n;
  float *u = random_array<float>(size, 0, 1, 1), *v = new float[size]();
  double ms;
#pragma omp target data map(to : u[:size]) map(tofrom : v[:size])
  ms = median_ms([&] { sweep(u, v, n); });
  bool right = true;
  for (int i = 0; i < size; i++) {
    int x = i % n, y = i / n % n, z = i / n / n;
    bool inside = std::min({x, y, z}) > 0 && std::max({x, y, z}) < n - 1;
    right &= near(
        v[i], inside ? u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n] - 6 * u[i] : 0,
        1e-5);
  }
  return report("stencil", ms, right);
}
