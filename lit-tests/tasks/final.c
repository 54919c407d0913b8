// The tasks within a final task run at once, and so in order.
//
// RUN: %remarks sm_90 %s | FileCheck %s
// RUN: %sim-run-rewritten 1 sm_90,gfx90a %s

#include "../Inputs/expect.h"

int main(void) {
  int a[50] = {0};
#pragma omp target parallel map(a)
#pragma omp single
#pragma omp task final(1)
  // CHECK: final.c:[[#@LINE+1]]:{{.*}} part of a final task [OF132]
#pragma omp taskloop
  for (int i = 1; i < 50; i++) a[i] = a[i - 1] + 1;
  EXPECT(a[49] == 49);
}
