// Time steps of two small kernels on global arrays, which are mapped because nothing is said of them.
#include "naive.h"

constexpr int N = 1 << 16;
static float field[N], flux[N];

static void advance(int n) {
  TARGET_DATA(map(field) map(alloc : flux))
  for (int step = 0; step < STEPS; step++) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++) flux[i] = (field[(i + 1) % n] - field[i]) / 8;
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++) field[i] += flux[i] - flux[(i + n - 1) % n];
  }
}

int main() {
  int n = scaled(N);
  for (int i = 0; i < n; i++) field[i] = i % 2;
  double ms = median_ms([&] { advance(n); });
  return report(NAME("naive_stencil"), ms, std::all_of(field, field + n, [](float each) { return near(each, 0.5, 1e-5); }));
}
