// Shared by the launch benchmarks and their twins.
#pragma once
#include "../workloads/harness.h"

// Each timed call makes this many launches or steps, so its milliseconds are one's microseconds.
inline int repeats() { return scaled(1000); }

constexpr int CELLS = 1 << 14, LARGE = 1 << 26;
constexpr double DT = 0.1, DAMPING = 0.9999;

// Whether `height` is that of the wave in time_steps/ after so many steps.
inline bool is_wave_after(long steps, const double *height, int n) {
  double *want = random_array<double>(n, 0, 1, 1);
  std::vector<double> speed(n), slope(n);
  for (long step = 0; step < steps; step++) {
    for (int i = 0; i < n; i++) slope[i] = want[i + 1 == n ? 0 : i + 1] - want[i];
    for (int i = 0; i < n; i++) speed[i] = (speed[i] + DT * (slope[i] - slope[i == 0 ? n - 1 : i - 1])) * DAMPING;
    for (int i = 0; i < n; i++) want[i] += DT * speed[i];
  }
  return std::equal(height, height + n, want, [](double got, double right) { return near(got, right); });
}
