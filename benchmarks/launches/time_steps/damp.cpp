#include "wave.h"

void damp(const Wave &wave, double factor) {
  int n = wave.cells;
  double *speed = wave.speed;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) speed[i] *= factor;
}
