// A local whose address another thread finds in memory leaves the stack, in an SPMD region too.
//
// RUN: %remarks sm_90 %s | FileCheck %s --implicit-check-not=OF301
// RUN: %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"

int main(void) {
  int seen[64], *address;
#pragma omp target parallel num_threads(64) map(from : seen) map(alloc : address)
  {
    // CHECK: published-local.c:[[@LINE+1]]:{{.*}} [OF301]
    int published = 7 * omp_get_thread_num();
    int kept = 1, *volatile own_pointer = &kept;
    if (omp_get_thread_num() == 5) address = &published;
#pragma omp barrier
    seen[omp_get_thread_num()] = *address + *own_pointer;
#pragma omp barrier
  }
  for (int thread = 0; thread < 64; thread++) EXPECT(seen[thread] == 36);
}
