// A load through a restrict pointer must not be carried across a barrier.
//
// RUN: %sim-run sm_90,gfx90a %s | FileCheck %s
//
// CHECK: PASS

#include <stdio.h>
int main(void) {
  int A[1] = {0}, O[256] = {0}, bad = 0;
  int *restrict a = A, *restrict o = O;
#pragma omp target map(a[ : 1], o[ : 256])
  {
    int old = a[0];
    a[0] = old + 5;
#pragma omp parallel for
    for (int i = 0; i < 256; i++) o[i] = a[0] + old;
  }
  for (int i = 0; i < 256; i++) bad += O[i] != 5;
  puts(bad ? "FAIL" : "PASS");
}
