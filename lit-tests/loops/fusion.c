// A combined construct becomes one grid-stride loop, unless the program says how teams share it.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-loops \
// RUN:   | FileCheck %s --check-prefixes=CHECK,NVIDIA --implicit-check-not=@__kmpc
// RUN: %raw-ir gfx90a %s | %opt-twice -passes=omp-loops \
// RUN:   | FileCheck %s --check-prefixes=CHECK,AMD --implicit-check-not=@__kmpc
// RUN: %remarks gfx1100 %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF110
// RUN: %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"

enum { N = 1500 };
int hits[N], team[N];

// CHECK-LABEL: define {{.*}}_fused_l
// NVIDIA:      [[THREAD:%.*]] = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
// NVIDIA:      [[TEAM:%.*]] = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
// AMD:         [[THREAD:%.*]] = call i32 @llvm.amdgcn.workitem.id.x()
// AMD:         [[TEAM:%.*]] = call i32 @llvm.amdgcn.workgroup.id.x()
// CHECK:       [[WIDE_TEAM:%.*]] = zext i32 [[TEAM]] to i64
// CHECK:       [[WIDE_THREAD:%.*]] = zext i32 [[THREAD]] to i64
// CHECK:       [[BASE:%.*]] = mul i64 [[WIDE_TEAM]],
// CHECK:       [[OFFSET:%.*]] = add i64 [[BASE]], [[WIDE_THREAD]]
// CHECK:       [[FIRST:%.*]] = trunc i64 [[OFFSET]] to i32
// CHECK:       [[I:%.*]] = phi i32 [ [[FIRST]], %{{[^ ]*}} ], [ [[NEXT:%[^ ]*]], %
// CHECK:       [[NEXT]] = add nuw nsw i32 [[I]], %
void fused(int n) {
  // REMARK: fusion.c:[[@LINE+2]]:{{.*}} fused into one grid-stride loop [OF110]
  // REMARK: fusion.c:[[@LINE+1]]:{{.*}} kernel rewritten; it needs no OpenMP runtime [OF100]
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) hits[i]++;
}

void simd(int n) {
  // REMARK: fusion.c:[[@LINE+1]]:{{.*}} [OF110]
#pragma omp target teams distribute parallel for simd num_teams(3) num_threads(37)
  for (int i = 0; i < n; i++) hits[i]++;
}

void teams_loop(int n) {
  // REMARK: fusion.c:[[@LINE+1]]:{{.*}} [OF110]
#pragma omp target teams loop
  for (int i = 0; i < n; i++) hits[i]++;
}

void named_chunks(int n) {
  // REMARK: fusion.c:[[@LINE+1]]:{{.*}} [OF100]
#pragma omp target teams distribute parallel for dist_schedule(static, 7) num_teams(3) thread_limit(32)
  for (int i = 0; i < n; i++) hits[i]++, team[i] = omp_get_team_num();
}

// Teams of different widths would stride over each other's iterations.
void uneven_teams(int n) {
  // REMARK: fusion.c:[[@LINE+1]]:{{.*}} [OF100]
#pragma omp target teams num_teams(3) thread_limit(64)
#pragma omp distribute parallel for num_threads(5 + 9 * omp_get_team_num())
  for (int i = 0; i < n; i++) hits[i]++;
}

int main(void) {
  void (*loops[])(int) = {fused, simd, teams_loop, uneven_teams, named_chunks};
  const int lengths[] = {0, 1, 32, 111, 257, N};
  for (int loop = 0; loop < 5; loop++)
    for (int length = 0; length < 6; length++) {
      loops[loop](lengths[length]);
      for (int i = 0; i < N; i++) EXPECT(hits[i] == (i < lengths[length])), hits[i] = 0;
    }
  for (int i = 0; i < N; i++) EXPECT(team[i] == i / 7 % 3);
}
