#include "../rows.h"

void multiply_elsewhere(const float *a, const float *x, float *y, int rows, int cols) {
  multiply(a, x, y, rows, cols);
}
