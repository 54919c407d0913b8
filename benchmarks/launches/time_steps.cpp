// A time-step loop of five small kernels, each in a file of its own.
#include "launches.h"
#include "time_steps/wave.h"

int main() {
  int n = scaled(CELLS);
  double *height = random_array<double>(n, 0, 1, 1), *speed = new double[n](), *slope = new double[n], *force = new double[n];
  Wave wave{n, height, speed, slope, force};
  long steps = 0;
  double ms;
#pragma omp target data map(tofrom : height[:n], speed[:n]) map(alloc : slope[:n], force[:n])
  ms = median_ms([&] {
    for (int i = 0, count = repeats(); i < count; i++, steps++) {
      find_slope(wave);
      find_force(wave);
      accelerate(wave, DT);
      damp(wave, DAMPING);
      advance(wave, DT);
    }
  });
  return report("time_steps", ms, is_wave_after(steps, height, n));
}
