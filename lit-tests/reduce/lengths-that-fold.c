// Sections whose length clang does not know, but that turns out to be constant.
//
// RUN: %sim-run sm_90,gfx90a %s | FileCheck %s
// RUN: %cc -O1 --offload-arch=sm_90 %s -c -o %t.o
//
// CHECK: PASS

#include <stdio.h>
#pragma omp begin declare target
static void count(int *h, int n) {
#pragma omp parallel for reduction(+ : h[ : n])
  for (int i = 0; i < 3000; i++) h[i % n]++;
}
#pragma omp end declare target
int main(void) {
  int a[10][50] = {0}, b[100] = {0}, c[10] = {0};
#pragma omp target teams distribute parallel for reduction(+ : a[2 : 3][0 : 50]) map(a)
  for (int i = 0; i < 3000; i++) a[2 + i % 3][i % 50]++;
#pragma omp target map(b)
  count(b, 100);
#pragma omp target map(c)
  count(c, 10);
  printf("%s %d %d %d\n", a[3][7] == 20 && b[7] == 30 && c[7] == 300 ? "PASS" : "FAIL", a[3][7], b[7], c[7]);
}
