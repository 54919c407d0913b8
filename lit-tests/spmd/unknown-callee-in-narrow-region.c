// An unknown callee's barrier would take in idle threads, so the kernel stays generic.
//
// RUN: %remarks sm_90 %s | grep OF201
// RUN: %sim-run sm_90 %s -O0 | FileCheck %s
//
// CHECK: PASS

#include <stdio.h>
#pragma omp begin declare target
__attribute__((weak)) void reverse(int *t, int *o) {
#pragma omp for
  for (int i = 0; i < 200; i++) t[i] = i;
#pragma omp for
  for (int i = 0; i < 200; i++) o[i] = t[199 - i];
}
#pragma omp end declare target
int main(void) {
  int t[200] = {0}, o[200] = {0}, z = 0, bad = 0;
#pragma omp target map(t, o, z)
  {
    z = 1;
#pragma omp parallel num_threads(64)
    reverse(t, o);
    z += o[3];
#pragma omp parallel for
    for (int i = 0; i < 200; i++) o[i] += z;
  }
  for (int i = 0; i < 200; i++) bad += o[i] != 199 - i + 197;
  puts(bad ? "FAIL" : "PASS");
}
