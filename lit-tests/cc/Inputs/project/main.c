#include <stdio.h>

long sum(const int *x, int n);
int peak(const int *x, int n);

int main(void) {
  int x[1000];
#pragma omp target teams distribute parallel for map(from : x)
  for (int i = 0; i < 1000; i++) x[i] = i;
  printf("sum %ld, peak %d\n", sum(x, 1000), peak(x, 1000));
}
