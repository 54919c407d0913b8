// Four kernels share one small variable, and each pair has its own tile. With `static`, clang keeps the
// variables' addresses in initializers, and the stock link fails.
// RUN: %cc --offload-arch=gfx90a -O2 -Rpass=ompforge %s -o %t 2>&1 | FileCheck %s
// RUN: %cc --offload-arch=gfx90a -O2 -Rpass=ompforge -g -DSTORAGE=static %s -o %t 2>&1 | FileCheck %s
// RUN: %sim-run gfx90a %s | FileCheck %s --check-prefix=RESULT

// CHECK-COUNT-4: needs 163{{[89][0-9]}} bytes of LDS (variables: {{[0-9]}}, tables: 0) [OF500]
// RESULT: 0 wrong

#include <omp.h>
#include <stdio.h>
#ifndef STORAGE
#define STORAGE
#endif
#define N 4096

#pragma omp begin declare target
[[clang::loader_uninitialized]] STORAGE int last;
[[clang::loader_uninitialized]] STORAGE float first_tile[N];
[[clang::loader_uninitialized]] STORAGE float second_tile[N];
#pragma omp allocate(last, first_tile, second_tile) allocator(omp_pteam_mem_alloc)
__attribute__((noinline)) int *shared_index(void) { return &last; }
__attribute__((noinline)) float *first(int i) { return &first_tile[i]; }
__attribute__((noinline)) float *second(int i) { return &second_tile[i]; }
#pragma omp end declare target

#define REVERSE(tile, step)                                                                                \
  _Pragma("omp target parallel num_threads(64) map(x)") {                                                  \
    _Pragma("omp masked") *shared_index() = N - 1;                                                         \
    _Pragma("omp for") for (int i = 0; i < N; i++) *tile(i) = x[i] + step;                                 \
    _Pragma("omp for") for (int i = 0; i < N; i++) x[i] = *tile(*shared_index() - i);                      \
  }

int main(void) {
  static float x[N];
  for (int i = 0; i < N; i++) x[i] = i;
  REVERSE(first, 1)
  REVERSE(first, 2)
  REVERSE(second, 3)
  REVERSE(second, 4)
  int wrong = 0;
  for (int i = 0; i < N; i++) wrong += x[i] != i + 10;
  printf("%d wrong\n", wrong);
}
