// With debug information clang puts a second function between a region and its scan.
//
// RUN: %sim-run-rewritten 1 sm_90,gfx90a %s -g

#include "../Inputs/expect.h"

int main(int argc, char **argv) {
  _Complex double sum = 1, out[40];
  int n = 39 + argc;
#pragma omp target map(sum, out)
#pragma omp parallel for reduction(inscan, + : sum)
  for (int i = 0; i < n; i++) {
    sum += 2.0i;
#pragma omp scan inclusive(sum)
    out[i] = sum;
  }
  EXPECT(sum == 1 + 80.0i && out[0] == 1 + 2.0i);
}
