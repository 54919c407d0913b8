// A lock excludes other threads, which NVIDIA's stock runtime gets wrong. Lanes in lockstep keep the runtime's.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-spmd | FileCheck %s --implicit-check-not='@omp_{{set|unset|test}}_lock'
// RUN: %raw-ir gfx90a %s | %opt -passes=omp-spmd -S | FileCheck %s --check-prefix=LOCKSTEP
// RUN: %sim-run sm_90 %s

#include "../Inputs/expect.h"

enum { N = 200 };

// CHECK-LABEL: define {{.*}} @add(
// CHECK:       cmpxchg
// CHECK:       @llvm.nvvm.membar.gl()
// CHECK:       @llvm.nvvm.membar.gl()
// CHECK-NEXT:  atomicrmw xchg
// LOCKSTEP:    call void @omp_set_lock(
void add(omp_lock_t *lock, int *sum, int term) {
  omp_set_lock(lock);
  *sum += term;
  omp_unset_lock(lock);
}

int main(void) {
  omp_lock_t lock;
  int sum = 0, twice = -1;
#pragma omp target teams num_teams(1) map(alloc : lock) map(tofrom : sum, twice)
  {
    omp_init_lock(&lock);
#pragma omp parallel for
    for (int i = 0; i < N; i++) add(&lock, &sum, i);
#pragma omp parallel for
    for (int i = 0; i < N; i++) {
      while (!omp_test_lock(&lock)) {}
      sum++;
      omp_unset_lock(&lock);
    }
#pragma omp parallel num_threads(2)
    {
      if (omp_get_thread_num() == 0) omp_set_lock(&lock);
#pragma omp barrier
      if (omp_get_thread_num() == 1) twice = omp_test_lock(&lock);
    }
  }
  EXPECT(sum == N * (N + 1) / 2 && twice == 0);
}
