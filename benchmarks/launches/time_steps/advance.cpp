#include "wave.h"

void advance(const Wave &wave, double dt) {
  int n = wave.cells;
  double *height = wave.height, *speed = wave.speed;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) height[i] += dt * speed[i];
}
