// A scalar moves between threads by shuffles, and between teams through the launch's scratch memory.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-reduce \
// RUN:   | FileCheck %s -DHALF=16 -DSHUFFLE=nvvm.shfl.sync.down.i32 --implicit-check-not=@__kmpc
// RUN: %raw-ir gfx90a %s | %opt-twice -passes=omp-reduce \
// RUN:   | FileCheck %s -DHALF=32 -DSHUFFLE=amdgcn.ds.bpermute --implicit-check-not=@__kmpc
// RUN: %raw-ir gfx1100 %s | %opt-twice -passes=omp-reduce \
// RUN:   | FileCheck %s -DHALF=16 -DSHUFFLE=amdgcn.ds.bpermute --implicit-check-not=@__kmpc
// RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=REMARK --implicit-check-not='OF12{{[0-5]}}'
// RUN: %sim-run sm_90,gfx90a,gfx1100 %s

#include "../Inputs/expect.h"

// CHECK-LABEL: define {{.*}}_in_team_l
// CHECK:       [[DISTANCE:%.*]] = phi i32 [ [[HALF]], %
// CHECK:       call i32 @llvm.[[SHUFFLE]](
// CHECK:       lshr i32 [[DISTANCE]], 1
// CHECK-NOT:   atomicrmw add ptr {{.*}}, i32 1
long in_team(int n, int threads) {
  long sum = 5;
  // REMARK: shuffles.c:[[@LINE+1]]:{{.*}} within a team stays in registers and uses shuffles [OF120]
#pragma omp target parallel for reduction(+ : sum) num_threads(threads)
  for (int i = 0; i < n; i++) sum += (1L << 32) + i;
  return sum;
}

// CHECK-LABEL: define {{.*}}_across_teams_l
// CHECK:       call i32 @llvm.[[SHUFFLE]](
// CHECK:       atomicrmw add ptr {{.*}}, i32 1
long across_teams(int n, int teams, int threads) {
  long sum = 5;
  // REMARK-DAG: shuffles.c:[[@LINE+2]]:{{.*}} [OF120]
  // REMARK-DAG: shuffles.c:[[@LINE+1]]:{{.*}} finishes in the last team, in a fixed order [OF121]
#pragma omp target teams distribute parallel for reduction(+ : sum) num_teams(teams) num_threads(threads)
  for (int i = 0; i < n; i++) sum += (1L << 32) + i;
  return sum;
}

static long expected(long n) { return 5 + (n << 32) + n * (n - 1) / 2; }

int main(void) {
  const int widths[] = {1, 2, 31, 33, 63, 65, 97, 128}, lengths[] = {0, 1, 700};
  for (int width = 0; width < 8; width++)
    for (int length = 0; length < 3; length++) {
      EXPECT(in_team(lengths[length], widths[width]) == expected(lengths[length]));
      EXPECT(across_teams(lengths[length], 1 + width, widths[width]) == expected(lengths[length]));
    }
  // More teams than places for their results.
  EXPECT(across_teams(7000, 2100, 3) == expected(7000));
}
