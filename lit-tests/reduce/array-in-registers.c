// An array of up to 256 bytes is reduced like a scalar.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-reduce | FileCheck %s --implicit-check-not=@__kmpc
// RUN: %remarks gfx90a %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF12
// RUN: %sim-run gfx90a %s

#include "../Inputs/expect.h"

// CHECK-LABEL: define {{.*}}_longest_l
// CHECK-NOT:   atomicrmw fadd
// CHECK:       call i32 @llvm.nvvm.shfl.sync.down.i32(
// CHECK-NOT:   atomicrmw fadd
void longest(double *sums, int n) {
  // REMARK-DAG: array-in-registers.c:[[@LINE+2]]:{{.*}} [OF120]
  // REMARK-DAG: array-in-registers.c:[[@LINE+1]]:{{.*}} [OF121]
#pragma omp target teams distribute parallel for reduction(+ : sums[2 : 32]) num_teams(100) thread_limit(3)
  for (int i = 0; i < n; i++) sums[2 + i % 32] += i;
}

// CHECK-LABEL: define {{.*}}_too_long_l
// CHECK:       atomicrmw fadd
void too_long(double *sums, int n) {
  // REMARK-DAG: array-in-registers.c:[[@LINE+4]]:{{.*}} [OF122]
  // REMARK-DAG: array-in-registers.c:[[@LINE+3]]:{{.*}} [OF123]
  // REMARK-DAG: array-in-registers.c:[[@LINE+2]]:{{.*}} [OF125]
  // REMARK-DAG: array-in-registers.c:[[@LINE+1]]:{{.*}} [OF125]
#pragma omp target teams distribute parallel for reduction(+ : sums[2 : 33])
  for (int i = 0; i < n; i++) sums[2 + i % 32] -= 2 * i;
}

int main(void) {
  double sums[36] = {0};
  longest(sums, 640);
  too_long(sums, 640);
  for (int i = 0; i < 640; i++) sums[2 + i % 32] += i;
  for (int i = 0; i < 36; i++) EXPECT(sums[i] == 0);
}
