// Strict products do not stop the other passes from rewriting reductions over them.
//
// RUN: env OMPFORGE_OPTIONS=fp-strict %remarks sm_90,gfx90a %s | grep OF100 | count 2
// RUN: env OMPFORGE_OPTIONS=fp-strict %sim-run sm_90 %s | FileCheck %s
// CHECK: 1024 22.5 2.5 5

#include <stdio.h>

int main(void) {
  double product = 1, sum = 0, bins[2] = {0};
#pragma omp target teams distribute parallel for reduction(* : product) reduction(+ : sum, bins[ : 2])
  for (int i = 0; i < 10; i++) {
    product *= 2;
    sum += 0.5 * i;
    bins[i % 2] += 0.5 * (1 + i % 2);
  }
  printf("%g %g %g %g\n", product, sum, bins[0], bins[1]);
}
