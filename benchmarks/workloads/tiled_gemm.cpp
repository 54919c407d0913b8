// Block-style code: team-local tiles, a bare parallel region and barriers.
#include "harness.h"
#include <omp.h>
constexpr int T = 16;

static void gemm(const float *a, const float *b, float *c, int n) {
  int tiles = n / T;
#pragma omp target teams distribute thread_limit(T *T) num_teams(tiles *tiles)
  for (int tile = 0; tile < tiles * tiles; tile++) {
    float left[T][T], right[T][T], sum[T][T];
    int row = tile / tiles * T, col = tile % tiles * T;
#pragma omp parallel
    {
      int me = omp_get_thread_num(), step = omp_get_num_threads();
      for (int e = me; e < T * T; e += step) sum[e / T][e % T] = 0;
      for (int k0 = 0; k0 < n; k0 += T) {
        for (int e = me; e < T * T; e += step) {
          left[e / T][e % T] = a[(row + e / T) * n + k0 + e % T];
          right[e / T][e % T] = b[(k0 + e / T) * n + col + e % T];
        }
#pragma omp barrier
        for (int e = me; e < T * T; e += step) {
          float part = 0;
          for (int k = 0; k < T; k++) part += left[e / T][k] * right[k][e % T];
          sum[e / T][e % T] += part;
        }
#pragma omp barrier
      }
      for (int e = me; e < T * T; e += step) c[(row + e / T) * n + col + e % T] = sum[e / T][e % T];
    }
  }
}

int main() {
  int n = std::max(32L, scaled(2048, 2));
  float *a = random_array<float>(n * n, 0, 1, 1), *b = random_array<float>(n * n, 0, 1, 2),
        *c = new float[n * n];
  double ms;
#pragma omp target data map(to : a[:n * n], b[:n * n]) map(from : c[:n * n])
  ms = median_ms([&] { gemm(a, b, c, n); });
  bool right = true;
  for (int e = 0; e < n * n; e += 97) {
    double want = 0;
    for (int k = 0; k < n; k++) want += a[e / n * n + k] * b[k * n + e % n];
    right &= near(c[e], want, 1e-4);
  }
  return report("tiled_gemm", ms, right);
}
