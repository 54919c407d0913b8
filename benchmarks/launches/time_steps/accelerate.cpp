#include "wave.h"

void accelerate(const Wave &wave, double dt) {
  int n = wave.cells;
  double *speed = wave.speed, *force = wave.force;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) speed[i] += dt * force[i];
}
