#pragma omp begin declare target
void scale_row(int *row, int length) {
#pragma omp parallel for
  for (int i = 0; i < length; i++) {
    int sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int k = 0; k < 3; k++) sum += row[i];
    row[i] = sum;
  }
}

int scan_row(int *row, int length) {
  int sum = 1;
#pragma omp parallel for reduction(inscan, + : sum)
  for (int i = 0; i < 20; i++) {
    sum += row[i];
#pragma omp scan inclusive(sum)
    row[i] = sum;
  }
  return sum;
}

void *address_of_scale_row(void) { return scale_row; }

void assembly(void) { __asm__ volatile(""); }
#pragma omp end declare target
