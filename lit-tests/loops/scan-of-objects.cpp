// A variable with an assignment operator of its own keeps clang's scan, since tiles are copied as bytes.
//
// RUN: %remarks sm_90 %s | FileCheck %s --implicit-check-not=OF133
// RUN: %sim-run-rewritten 1 sm_90,gfx90a %s

#include "../Inputs/expect.h"

struct Sum {
  int value = 0;
  Sum &operator=(const Sum &other) { return value = other.value, *this; }
};
#pragma omp declare reduction(add : Sum : omp_out.value += omp_in.value)

int main(int argc, char **) {
  Sum sum;
  int out[40], n = 39 + argc;
#pragma omp target map(sum, out)
  // CHECK: scan-of-objects.cpp:[[#@LINE+1]]:{{.*}} [OF136]
#pragma omp parallel for reduction(inscan, add : sum)
  for (int i = 0; i < n; i++) {
    sum.value += 2;
#pragma omp scan inclusive(sum)
    out[i] = sum.value;
  }
  EXPECT(sum.value == 80 && out[0] == 2);
}
