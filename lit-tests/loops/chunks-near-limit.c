// Moving on to a thread's next chunk must not wrap the counter.
//
// RUN: %sim-run sm_90 %s | FileCheck %s
//
// CHECK: 4294967294 of 4294967294
// CHECK: 2147483646 of 2147483646

#include <stdio.h>
#include <limits.h>
int main(int c, char **v) {
  unsigned n = UINT_MAX - c; unsigned long count = 0;
#pragma omp target parallel for num_threads(2) schedule(static, 1200000000) reduction(+ : count)
  for (unsigned i = 0; i < n; i++) count++;
  printf("%lu of %u\n", count, n);
  int m = INT_MAX - c; count = 0;
#pragma omp target parallel for num_threads(2) schedule(static, 600000000) reduction(+ : count)
  for (int i = 0; i < m; i++) count++;
  printf("%lu of %d\n", count, m);
}
