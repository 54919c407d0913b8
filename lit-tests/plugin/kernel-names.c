// A respelled kernel is found, whatever stands next to its name in the embedded code.
//
// RUN: %ompforge sim clang -fopenmp --offload-arch=sm_90 -O3 %s -o %t
// RUN: env OMPFORGE_SIM_TRACE=1 %t 2>&1 | FileCheck %s
// RUN: %sim-run sm_90 -O0 %s

#include "../Inputs/expect.h"

// CHECK: __omp_offloading_{{[g-zG-Z]+_[0-9a-f]+}}_norm_l1{{[0-9]}}:
// CHECK: __omp_offloading_{{[g-zG-Z]+_[0-9a-f]+}}_norm_l100:
static int norm(int value) {
#pragma omp target map(tofrom : value)
  value++;
#line 100
#pragma omp target map(tofrom : value)
  value *= 2;
  return value;
}

// Its name starts like those of the others.
// CHECK: __omp_offloading_{{[0-9a-f]+_[0-9a-f]+}}_norm_l2_l
int norm_l2(int value) {
#pragma omp target map(tofrom : value)
  value *= value;
  return value;
}

int main(void) { EXPECT(norm_l2(norm(1)) == 16); }
