// A kernel that uses the heap, or the runtime's own locks as before sm_70, runs no more threads at once than stock's would.
//
// RUN: %raw-ir sm_60 %s | %opt-twice -passes=omp-loops | FileCheck %s --implicit-check-not=@ompforge_launch
// RUN: %remarks sm_60 %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF117
// RUN: env LIBOMPTARGET_HEAP_SIZE=2048 OMP_NUM_TEAMS=3 %sim-run sm_90 %s

#include "../Inputs/expect.h"

enum { N = 300 };
int out[N];

static int through_the_heap(int value) {
  int *volatile work = malloc(512), result = -1;
  if (work) work[5] = value, result = work[5];
  free(work);
  return result;
}

void borrows(void) {
  // REMARK: scarce-resources.c:[[@LINE+1]]:{{.*}} the launch keeps its stock size, {{.*}} [OF117]
#pragma omp target teams distribute
  for (int i = 0; i < N; i++) out[i] = through_the_heap(i);
}

void locks(omp_lock_t *lock) {
  // REMARK: scarce-resources.c:[[@LINE+1]]:{{.*}} [OF117]
#pragma omp target teams distribute parallel for map(lock[ : N])
  for (int i = 0; i < N; i++) omp_set_lock(&lock[i]), out[i]++, omp_unset_lock(&lock[i]);
}

// CHECK: @ompforge_launch_6_{{.*}}_initializes_l
void initializes(omp_lock_t *lock) {
#pragma omp target teams distribute parallel for map(lock[ : N])
  for (int i = 0; i < N; i++) omp_init_lock(&lock[i]);
}

int main(void) {
  static omp_lock_t lock[N];
  borrows(), initializes(lock), locks(lock);
  for (int i = 0; i < N; i++) EXPECT(out[i] == i + 1);
}
