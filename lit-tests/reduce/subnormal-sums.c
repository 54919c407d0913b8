// NVIDIA's atomic addition flushes subnormal floats, so tiny values go by compare-and-swap.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-reduce | FileCheck %s
// RUN: %raw-ir gfx90a %s | %opt -passes=omp-reduce -S | FileCheck %s --check-prefix=AMD
// RUN: %sim-run sm_90 %s

// CHECK:     icmp ule i32 226492416,
// CHECK-DAG: atomicrmw fadd ptr {{.*}}, float
// CHECK-DAG: cmpxchg
// AMD-NOT:   cmpxchg

#include "../Inputs/expect.h"

enum { BINS = 100, ROUNDS = 4 };

// Adds `first` and `second` in turn.
float total(float start, float first, float second) {
  float bins[BINS] = {start};
#pragma omp target teams distribute parallel for num_teams(ROUNDS) reduction(+ : bins)
  for (int i = 0; i < ROUNDS * BINS; i++) bins[i % BINS] += i / BINS % 2 ? second : first;
  return bins[0];
}

int main(void) {
  EXPECT(total(0, 0x1p-140f, 0x1p-140f) == 0x1p-138f);
  EXPECT(total(0x1p-130f, 0x1p-120f, 0) == 0x1.002p-119f);
  EXPECT(total(0, 0x1.01p-120f, -0x1p-120f) == 0x1p-127f);
  EXPECT(total(1, 2, 3) == 11);
}
