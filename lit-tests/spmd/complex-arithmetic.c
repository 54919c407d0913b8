// clang's weak helpers for complex numbers are known arithmetic. Any other weak function is not.
//
// RUN: %remarks sm_90 %s | FileCheck %s
// RUN: %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"
#include <complex.h>

__attribute__((weak)) double complex replaceable(double complex z) { return z; }

int main(int count, char **arguments) {
  double complex z = count + 2 * I, powers[4];
  // CHECK-DAG: complex-arithmetic.c:[[@LINE+1]]:{{.*}} needs no OpenMP runtime [OF100]
#pragma omp target teams num_teams(1) map(from : powers)
  {
    double complex square = z * z;
#pragma omp parallel for
    for (int i = 0; i < 4; i++) powers[i] = i * square / z;
  }
  for (int i = 0; i < 4; i++) EXPECT(cabs(powers[i] - i * z) < 1e-12);

#pragma omp target map(tofrom : z)
  // CHECK-DAG: 'replaceable' is called outside a parallel region {{.*}} [OF200]
  z = replaceable(z);
  EXPECT(z == 1 + 2 * I);
}
