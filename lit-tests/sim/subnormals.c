// NVIDIA's atomic addition of floats flushes subnormals in global memory, and nothing else does.
//
// RUN: %sim-run sm_90 %s | FileCheck %s -DGLOBAL=0x0p+0
// RUN: %sim-run gfx90a %s | FileCheck %s -DGLOBAL=0x1p-138
// CHECK: [[GLOBAL]] 0x1p-138 0x1p-124 0x0.0000000000004p-1022

#include "Inputs/gpu.h"

#pragma omp begin declare target
SHARED float in_team;
#pragma omp end declare target

#define ADD(sum, value) __atomic_fetch_add(sum, value, __ATOMIC_RELAXED)

int main(void) {
  float global = 0, shared = 0, normal = 0;
  double wide = 0;
  KERNEL(1, 4, map(global, shared, normal, wide)) {
    if (THREAD == 0) in_team = 0;
    BARRIER();
    ADD(&global, 0x1p-140f);
    ADD((float *)&in_team, 0x1p-140f);
    ADD(&normal, 0x1p-126f);
    ADD(&wide, 0x1p-1074);
    BARRIER();
    if (THREAD == 0) shared = in_team;
  }
  printf("%a %a %a %a\n", global, shared, normal, wide);
}
