// Atomics that order floating-point additions get a remark, and an option forbids them.
//
// RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=REMARK
// RUN: %raw-ir sm_90 %s > %t.ll
// RUN: %opt -passes=omp-reduce -S %t.ll | FileCheck %s --check-prefix=ALLOWED
// RUN: %opt-twice '-passes=omp-reduce<no-fp-atomics>' %t.ll \
// RUN:   | FileCheck %s --check-prefix=FORBIDDEN --implicit-check-not='atomicrmw fadd'
// RUN: %ompforge sim --no-fp-atomics clang -fopenmp --offload-arch=gfx90a -O3 %s -o %t
// RUN: env OMPFORGE_SIM_SEED=1 %t > %t.first
// RUN: env OMPFORGE_SIM_SEED=2 %t | diff %t.first -

// ALLOWED:   atomicrmw fadd
// FORBIDDEN: atomicrmw xor

#include "../Inputs/expect.h"

int main(void) {
  float sums[80] = {0};
  int parities[80] = {0};
  // REMARK: no-fp-atomics.c:[[@LINE+1]]:{{.*}} the last bits may vary {{.*}}--no-fp-atomics{{.*}} [OF125]
#pragma omp target teams distribute parallel for reduction(+ : sums) reduction(^ : parities) num_teams(5)
  for (int i = 0; i < 4000; i++) sums[i % 80] += 1.f / (1 + i), parities[i % 80] ^= i;

  for (int i = 0; i < 80; i++) printf("%a\n", sums[i]);
  for (int i = 0; i < 4000; i++) sums[i % 80] -= 1.f / (1 + i), parities[i % 80] ^= i;
  for (int i = 0; i < 80; i++) EXPECT(sums[i] > -1e-5 && sums[i] < 1e-5 && parities[i] == 0);
}
