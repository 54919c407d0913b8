// A callee in another file may ask the runtime where it is, so the runtime's state stays right for it.
//
// RUN: %raw-ir gfx90a %s | %opt-twice -passes=omp-loops | FileCheck %s --implicit-check-not=static_init
// RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=REMARK
// RUN: %remarks sm_90 %s -foffload-lto | FileCheck %s --check-prefix=REMARK
// RUN: %sim-run sm_90,gfx90a %s %S/Inputs/where.c -foffload-lto
// RUN: %sim-run sm_90 %s -include %S/Inputs/where.c

// CHECK-LABEL: define {{.*}} @__omp_offloading
// CHECK:       call i32 @__kmpc_target_init(
// CHECK-DAG:   call void @__kmpc_parallel_
// CHECK-DAG:   call void @__kmpc_target_deinit(

#include "../Inputs/expect.h"

int where(void);
#pragma omp declare target(where)

int main(void) {
  int seen[400], known[400];
#pragma omp target teams distribute parallel for num_teams(3) num_threads(40)
  for (int i = 0; i < 400; i++) {
    known[i] = 1 << 24 | omp_get_team_num() << 16 | 40 << 8 | omp_get_thread_num();
    // REMARK: unknown-callee.c:[[@LINE+2]]:{{.*}} this call may use the OpenMP runtime{{.*}} [OF209]
    // REMARK: unknown-callee.c:[[@LINE-4]]:{{.*}} keeps the runtime's state for unknown callees [OF100]
    seen[i] = where();
    // REMARK: unknown-callee.c:[[@LINE-1]]:{{.*}} it calls 'where', which may print [OF701]
  }
  for (int i = 0; i < 400; i++) EXPECT(seen[i] == known[i]);
}
