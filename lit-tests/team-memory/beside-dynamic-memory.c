// Dynamic shared memory may take all that stock clang leaves free, so the plugin's own arrays make way.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=ompforge \
// RUN:   | FileCheck %s --implicit-check-not='.team = {{.*}} [{{[0-9][0-9][0-9][0-9]+}} x'
// RUN: %sim-run sm_90,gfx90a %s

// CHECK: @few{{.*}}.team = internal addrspace(3) global [256 x i8]

#include "../Inputs/expect.h"

enum { BINS = 8000, N = 64, TILE = 44 << 10 };
int bins[BINS];

int main(void) {
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(N) reduction(+ : bins) ompx_dyn_cgroup_mem(TILE)
  for (int i = 0; i < N; i++) {
    int *tile = llvm_omp_target_dynamic_shared_alloc();
    tile[omp_get_thread_num()] = 100 * i;
    bins[tile[omp_get_thread_num()]]++;
  }

#pragma omp target teams num_teams(1) thread_limit(N) ompx_dyn_cgroup_mem(TILE)
  {
    int many[BINS], few[N];
#pragma omp parallel for
    for (int i = 0; i < N; i++) many[100 * i] = i, few[i] = 100 * (N - 1 - i);
#pragma omp parallel for
    for (int i = 0; i < N; i++) bins[100 * i] += many[few[i]];
  }
  for (int i = 0; i < N; i++) EXPECT(bins[100 * i] == N - i);
}
