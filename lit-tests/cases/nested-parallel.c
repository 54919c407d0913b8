// A parallel reduction inside another; the inner region is usually serialized and must still be right.
//
// RUN: %sim-run-rewritten 1 sm_90,gfx90a %s
//
// The stock compiler's sums are wrong on an H200, and so they are in the simulator.
// RUN: %ompforge sim --disable=all clang -fopenmp --offload-arch=sm_90 -O3 %s -o %t
// RUN: not %t | FileCheck %s
// CHECK: FAIL: {{[0-9]+}} wrong

#include "Inputs/verdict.h"

int main(void) {
  enum { T = 5, O = 41, I = 29 };
  long got[T], wrong = 0;
#pragma omp target teams distribute num_teams(T) thread_limit(64) map(from : got)
  for (int t = 0; t < T; t++) {
    long outer = t;
#pragma omp parallel for reduction(+ : outer)
    for (int o = 0; o < O; o++) {
      long inner = 1;
#pragma omp parallel for reduction(+ : inner)
      for (int i = 0; i < I; i++) inner += (t + o * i) % 11;
      outer += inner * (o + 1);
    }
    got[t] = outer;
  }
  for (int t = 0; t < T; t++) {
    long outer = t;
    for (int o = 0; o < O; o++) {
      long inner = 1;
      for (int i = 0; i < I; i++) inner += (t + o * i) % 11;
      outer += inner * (o + 1);
    }
    wrong += got[t] != outer;
  }
  return verdict(wrong);
}
