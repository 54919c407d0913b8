// Mistakes that a GPU may forgive give wrong answers, and the same code without the mistake does not.
//
// RUN: %ompforge sim --stock clang -fopenmp --offload-arch=sm_90 -O3 %s -o %t.nvidia
// RUN: %t.nvidia | FileCheck %s
// RUN: %ompforge sim clang -fopenmp --offload-arch=gfx90a -O3 %s -o %t.amd
// RUN: %t.amd | FileCheck %s
//
// A seed fixes the schedule, and another seed changes it.
// RUN: env OMPFORGE_SIM_SEED=1 %t.nvidia > %t.first
// RUN: env OMPFORGE_SIM_SEED=1 %t.nvidia | diff - %t.first
// RUN: env OMPFORGE_SIM_SEED=2 %t.nvidia > %t.second
// RUN: not diff %t.first %t.second
// RUN: FileCheck %s < %t.second

#include "Inputs/gpu.h"

#pragma omp begin declare target
SHARED int tile[128];
#pragma omp end declare target

#define COUNT(condition) __atomic_fetch_add(&wrong, condition, __ATOMIC_RELAXED)

static int block_barrier(int careful) {
  int wrong = 0;
  KERNEL(2, 128, map(wrong)) {
    tile[THREAD] = THREAD;
    if (careful) BARRIER();
    COUNT(tile[127 - THREAD] != 127 - THREAD);
  }
  return wrong;
}

static int warp_barrier(int careful) {
  int wrong = 0;
  KERNEL(2, 128, map(wrong)) {
    tile[THREAD] = THREAD;
    if (careful) WARP_BARRIER();
    COUNT(tile[THREAD ^ 1] != (THREAD ^ 1));
  }
  return wrong;
}

// Only a warp that gets a whole round ahead overwrites what another has yet to read.
static int second_barrier(int careful) {
  int wrong = 0;
  KERNEL(4, 128, map(wrong)) {
    for (int round = 0; round < 4; round++) {
      int value = round;
      for (int step = 0; step < 8; step++) value = SHUFFLE(value, step);
      if (THREAD == 0) tile[0] = value;
      BARRIER();
      COUNT(tile[0] != round);
      if (careful) BARRIER();
    }
  }
  return wrong;
}

static int fresh_shared_memory(int careful) {
  int wrong = 0;
  KERNEL(2, 1, map(wrong)) {
    if (careful) tile[7] = 0;
    COUNT(tile[7] != 0);
    tile[7] = 0;
  }
  return wrong;
}

static int absent_lane(int careful) {
  int wrong = 0;
  KERNEL(1, 20, map(wrong)) { COUNT(SHUFFLE(THREAD / 32, careful ? 19 : 20) != 0); }
  return wrong;
}

static int atomic_update(int careful) {
  int count = 0;
  KERNEL(8, 128, map(count)) {
    if (careful)
      __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
    else
      count++;
  }
  return 8 * 128 - count;
}

static int block_order(int careful) {
  int wrong = 0, finished = 0;
  KERNEL(100, 1, map(wrong, finished)) {
    while (careful && __atomic_load_n(&finished, __ATOMIC_ACQUIRE) != BLOCK) {}
    COUNT(__atomic_fetch_add(&finished, 1, __ATOMIC_RELEASE) != BLOCK);
  }
  return wrong;
}

#define SHOW(test) printf(#test ": %d wrong with care, %d without\n", test(1), test(0))

int main(void) {
  // CHECK-COUNT-7: : 0 wrong with care, {{[1-9][0-9]*}} without
  SHOW(block_barrier);
  SHOW(warp_barrier);
  SHOW(second_barrier);
  SHOW(fresh_shared_memory);
  SHOW(absent_lane);
  SHOW(atomic_update);
  SHOW(block_order);
}
