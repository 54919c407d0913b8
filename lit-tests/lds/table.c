// Three kernels use the three pairs of three arrays, so one array is found through a table. Each kernel
// writes by name and reads through functions: a wrong entry or an overlap changes the sum.
// RUN: %cc --offload-arch=gfx90a -O2 -Rpass=ompforge %s -o %t 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %sim-run gfx90a,gfx1100 %s | FileCheck %s
// RUN: %sim-run gfx90a %s -O0 | FileCheck %s

// REMARK: needs 5{{[12][0-9]}} bytes of LDS (variables: {{[0-9]}}, tables: 1) [OF500]
// CHECK: 768 832 1472

#include <omp.h>
#include <stdio.h>
#define N 64

#pragma omp begin declare target
[[clang::loader_uninitialized]] int a[N], b[N], c[N];
#pragma omp allocate(a, b, c) allocator(omp_pteam_mem_alloc)
__attribute__((noinline)) int read_a(int i) { return a[i]; }
__attribute__((noinline)) int read_b(int i) { return b[i]; }
__attribute__((noinline)) int read_c(int i) { return c[i]; }
#pragma omp end declare target

#define PAIR(x, y, x_value, y_value, sum)                                                                  \
  _Pragma("omp target parallel num_threads(64) map(sums)") {                                               \
    _Pragma("omp for") for (int i = 0; i < N; i++) x[i] = x_value, y[i] = y_value;                         \
    _Pragma("omp masked") for (int i = 0; i < N; i++) sum += 10 * read_##x(i) + read_##y(i);               \
  }

int main(void) {
  int sums[3] = {0};
  PAIR(a, b, 1, 2, sums[0])
  PAIR(a, c, 1, 3, sums[1])
  PAIR(b, c, 2, 3, sums[2])
  printf("%d %d %d\n", sums[0], sums[1], sums[2]);
}
