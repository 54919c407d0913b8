// GPUs have no atomics on the stack, so a local that one may reach leaves it.
//
// RUN: %sim-run sm_90 %s | FileCheck %s
// RUN: %remarks sm_90 %s | grep OF301
//
// CHECK: PASS

#include <stdio.h>
int main(int k, char **v) {
  int r = 0;
#pragma omp target map(r)
  {
    int a = 1, b = 2, *table[2] = {&a, &b};
#pragma omp atomic
    *table[k] += 5;
    r = a * 100 + b;
  }
  puts(r == 107 ? "PASS" : "FAIL");
}
