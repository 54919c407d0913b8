// After an unknown callee has opened a nested region, later regions still have their whole team.
//
// RUN: %raw-ir gfx90a %s | %opt-twice -passes=omp-spmd | FileCheck %s
// RUN: %sim-run sm_90,gfx90a %s

// CHECK-LABEL: define {{.*}}_main_l
// CHECK:       call void @__kmpc_parallel_
// CHECK-NOT:   call void @__kmpc_parallel_
// CHECK:       {{^}}}

#include "../Inputs/expect.h"

enum { N = 200, ROUNDS = 3 };

#pragma omp begin declare target
__attribute__((weak)) void nest(int *deepest) {
#pragma omp masked
#pragma omp parallel
#pragma omp atomic write
  *deepest = omp_get_level();
}

__attribute__((weak)) void raise_all(int *counts) {
#pragma omp for
  for (int i = 0; i < N; i++) counts[i]++;
}

__attribute__((weak)) void nest_alone(int *owner) {
#pragma omp parallel
  *owner = omp_get_ancestor_thread_num(1);
}

__attribute__((weak)) int thread(void) { return omp_get_thread_num(); }
#pragma omp end declare target

// The region opens once for each chunk, and leaves threads out.
void in_chunks(int threads) {
  int owners[N];
#pragma omp target teams distribute parallel for num_teams(1) num_threads(threads) dist_schedule(static, 40) schedule(static, 1)
  for (int i = 0; i < N; i++) {
    owners[i] = thread();
    if (i == 0) nest_alone(&owners[i]);
  }
  for (int i = 0; i < N; i++) EXPECT(owners[i] == i % threads);
}

int main(void) {
  int counts[N] = {0}, deepest = 0, between = 0;
#pragma omp target map(tofrom : counts, deepest, between)
  for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel
    nest(&deepest);
    between += 1 + omp_get_level();
#pragma omp parallel
    raise_all(counts);
  }
  in_chunks(40);
  EXPECT(deepest == 2 && between == ROUNDS);
  for (int i = 0; i < N; i++) EXPECT(counts[i] == ROUNDS);
}
