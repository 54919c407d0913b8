// One thread performs a sequential part's effects and hands their results on. Pure code is repeated.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-spmd \
// RUN:   | FileCheck %s -DID=nvvm.read.ptx.sreg.tid.x -DBARRIER=nvvm.barrier --implicit-check-not=@__kmpc
// RUN: %raw-ir gfx90a %s | %opt-twice -passes=omp-spmd \
// RUN:   | FileCheck %s -DID=amdgcn.workitem.id.x -DBARRIER=amdgcn.s.barrier --implicit-check-not=@__kmpc
// RUN: %remarks gfx1100 %s | FileCheck %s --check-prefix=REMARK
// RUN: %sim-run sm_90,gfx1100 %s
// RUN: %sim-run gfx90a %s -O0

// The third field is the mode.
// CHECK: _ticketed_l{{.*}}_kernel_environment = {{.*}} { i8 0, i8 {{[01]}}, i8 3,

#include "../Inputs/expect.h"

enum { TEAMS = 3, N = 150 };
int counts[TEAMS], visits[TEAMS], out[TEAMS][N];

// CHECK-LABEL: define {{.*}}_ticketed_l
// CHECK:       [[THREAD:%.*]] = call i32 @llvm.[[ID]]()
// CHECK:       [[FIRST:%.*]] = icmp eq i32 [[THREAD]], 0
// CHECK-NEXT:  br i1 [[FIRST]], label %[[GUARDED:[^,]*]], label
// CHECK:       {{^}}[[GUARDED]]:
// CHECK:       [[TICKET:%.*]] = atomicrmw add
// CHECK-NEXT:  store i32 [[TICKET]], ptr [[SLOT:[^,]*]],
// CHECK:       call void @llvm.[[BARRIER]]
// CHECK:       load i32, ptr
// CHECK:       mul nsw i32 %{{.*}}, 7
void ticketed(void) {
  // REMARK: guards.c:[[@LINE+1]]:{{.*}} generic kernel converted to SPMD; guards: 1, {{.*}} [OF101]
#pragma omp target teams num_teams(TEAMS) thread_limit(96)
  {
    int team = omp_get_team_num();
    int ticket = __atomic_fetch_add(&counts[team], 1, __ATOMIC_RELAXED);
    int base = ticket * 7;
#pragma omp parallel for
    for (int i = 0; i < N; i++) out[team][i] = base + i;
  }
}

void neighbours(void) {
  // REMARK: guards.c:[[@LINE+1]]:{{.*}} guards: 1, barriers: 1 [OF101]
#pragma omp target teams num_teams(TEAMS) thread_limit(96)
  {
    int team = omp_get_team_num();
    counts[team] += 10;
    visits[team]++;
#pragma omp parallel for
    for (int i = 0; i < N; i++) out[team][i] += counts[team];
  }
}

__attribute__((noinline)) static void add(int *row, int amount) {
#pragma omp parallel for
  for (int i = 0; i < N; i++) row[i] += amount;
}

// The loop's test reads what the region wrote, and the region is in a callee.
void control_flow(void) {
  // REMARK: guards.c:[[@LINE+1]]:{{.*}} [OF101]
#pragma omp target teams num_teams(TEAMS) thread_limit(96)
  {
    int team = omp_get_team_num();
    while (out[team][N - 1] < N + 30) {
      if (team != 1) visits[team]++;
      add(out[team], 5);
    }
  }
}

int main(void) {
  ticketed(), ticketed(), neighbours(), control_flow();
  for (int team = 0; team < TEAMS; team++) {
    EXPECT(counts[team] == 12 && visits[team] == (team == 1 ? 1 : 4));
    for (int i = 0; i < N; i++) EXPECT(out[team][i] == 7 + i + 12 + 15);
  }
}
