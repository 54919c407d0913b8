// The stock lock does not link on LLVM 19, and does not exclude on 22.
//
// RUN: %sim-run sm_90,gfx90a %s | FileCheck %s
//
// CHECK: PASS

#include <stdio.h>
int main(void) {
  int g = 0;
#pragma omp target parallel map(tofrom : g) num_threads(256)
  {
#pragma omp for
    for (int i = 0; i < 509; i++) {
#pragma omp critical
      g += i;
    }
  }
  printf("%s\n", g == 509 * 254 ? "PASS" : "FAIL");
}
