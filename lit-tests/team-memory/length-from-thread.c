// Scratch memory is laid out once for a launch, so a length may not differ between threads.
//
// RUN: not %cc -O3 --offload-arch=sm_90 -Rpass-missed=ompforge %s -c -o %t.o 2>&1 | FileCheck %s
//
// CHECK: [OF208]
// CHECK: [OF401]

#include <omp.h>
#include <stdio.h>
int main(void) {
  int bad = 0;
#pragma omp target parallel reduction(+ : bad) map(bad)
  {
    int me = omp_get_thread_num(), n = me % 7 * 8 + 1, v[n];
    for (int i = 0; i < n; i++) v[i] = me;
#pragma omp barrier
    for (int i = 0; i < n; i++) bad += v[i] != me;
  }
  puts(bad ? "FAIL" : "PASS");
}
