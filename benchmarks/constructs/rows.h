// Multiplies one small matrix by a vector, in a parallel region.
#pragma once

inline void multiply(const float *a, const float *x, float *y, int rows, int cols) {
#pragma omp parallel for
  for (int r = 0; r < rows; r++) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int c = 0; c < cols; c++) sum += a[c * rows + r] * x[c];
    y[r] = sum;
  }
}

void multiply_elsewhere(const float *a, const float *x, float *y, int rows, int cols);
#pragma omp declare target(multiply_elsewhere)
