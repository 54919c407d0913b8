// In a kernel that stays generic, LLVM may move only as much to shared memory as fits.
//
// RUN: %raw-ir gfx90a %s | %opt-twice -passes=omp-team-memory | FileCheck %s
// RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF303
// RUN: %device-ir sm_90 %s | FileCheck %s --check-prefix=OPTIMIZED --implicit-check-not='[80000 x i8]'
// RUN: %sim-run sm_90 %s

// CHECK:     %small = call {{.*}} @__kmpc_alloc_shared(i64 400)
// CHECK:     [[SIZE:%.*]] = load volatile i64, ptr addrspace(1) @local.size
// CHECK:     %large = call {{.*}} @__kmpc_alloc_shared(i64 [[SIZE]])
// OPTIMIZED: addrspace(3) global [400 x i8]

#include "../Inputs/expect.h"

#pragma omp begin declare target
// Another file may replace it.
__attribute__((weak)) int offset(void) { return 5; }
#pragma omp end declare target

int main(void) {
  int out[100];
#pragma omp target teams num_teams(1) thread_limit(64)
  {
    // REMARK: left-to-llvm.c:[[@LINE+1]]:{{.*}} 80000 bytes is too large for shared memory {{.*}} [OF303]
    int small[100], large[20000], base = offset();
#pragma omp parallel for
    for (int i = 0; i < 100; i++) small[i] = 200 * (99 - i), large[200 * i] = base + i;
#pragma omp parallel for
    for (int i = 0; i < 100; i++) out[i] = large[small[i]];
  }
  for (int i = 0; i < 100; i++) EXPECT(out[i] == 104 - i);
}
