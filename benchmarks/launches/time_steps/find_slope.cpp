#include "wave.h"

void find_slope(const Wave &wave) {
  int n = wave.cells;
  double *slope = wave.slope, *height = wave.height;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) slope[i] = height[i + 1 == n ? 0 : i + 1] - height[i];
}
