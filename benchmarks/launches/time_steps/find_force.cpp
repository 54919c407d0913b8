#include "wave.h"

void find_force(const Wave &wave) {
  int n = wave.cells;
  double *force = wave.force, *slope = wave.slope;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) force[i] = slope[i] - slope[i == 0 ? n - 1 : i - 1];
}
