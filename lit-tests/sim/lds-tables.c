// LDS that the device link has placed is one buffer, and a helper finds its variable by the kernel's id.
//
// RUN: %sim-run gfx90a %s | FileCheck %s
// RUN: %ompforge sim --disable=all clang -fopenmp --offload-arch=gfx90a -O3 %s -o %t && %t | FileCheck %s
// CHECK: 3063 10126 189

#include "Inputs/gpu.h"

#pragma omp begin declare target
SHARED int first[64], second[96], own[200];

#define MIRROR(tile) \
  __attribute__((noinline)) static int mirror_##tile(int value) { \
    tile[THREAD] = value; \
    BARRIER(); \
    return tile[63 - THREAD]; \
  }
MIRROR(first)
MIRROR(second)
#pragma omp end declare target

int main(void) {
  int a[64], b[64], c[64];
  KERNEL(1, 64, map(from : a)) {
    own[THREAD] = 3000;
    a[THREAD] = mirror_first(THREAD);
    a[THREAD] += own[63 - THREAD];
  }
  KERNEL(1, 64, map(from : b)) { b[THREAD] = mirror_second(10000 + THREAD) + mirror_first(THREAD); }
  KERNEL(1, 64, map(from : c)) { c[THREAD] = mirror_second(3 * THREAD); }
  printf("%d %d %d\n", a[0], b[0], c[0]);
}
