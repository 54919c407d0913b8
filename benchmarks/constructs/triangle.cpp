// For each of many clusters, the pull of all earlier points on each point: a triangular loop.
#include "../workloads/harness.h"
#ifndef SCHEDULE
#define SCHEDULE static
#define NAME "triangle"
#endif

static float pull(const float *x, int i) {
  float sum = 0;
  for (int j = 0; j < i; j++) sum += (x[i] - x[j]) * (x[i] - x[j]);
  return sum;
}

int main() {
  int clusters = scaled(256, 2), points = scaled(8192, 2), n = clusters * points;
  float *x = random_array<float>(n, 0, 1, 1), *y = new float[n];
  double ms;
#pragma omp target data map(to : x[:n]) map(from : y[:n])
  ms = median_ms([&] {
#pragma omp target teams distribute
    for (int c = 0; c < clusters; c++) {
#pragma omp parallel for schedule(SCHEDULE)
      for (int i = 0; i < points; i++) y[c * points + i] = pull(x + c * points, i);
    }
  });
  bool right = true;
  for (int at = 0; at < n; at += 37) right &= near(y[at], pull(x + at - at % points, at % points), 1e-4);
  return report(NAME, ms, right);
}
