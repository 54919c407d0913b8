// `omp_set_num_threads` becomes a variable for each nesting level.
//
// RUN: %device-ir sm_90 %s | FileCheck %s --implicit-check-not=omp_set_num_threads
// RUN: %sim-run-rewritten 1 sm_90,gfx90a %s
// RUN: %remarks sm_90 %s -DUNKNOWN_CALLEE | FileCheck %s --check-prefix=REFUSED

#include "../Inputs/expect.h"

void elsewhere(void);
#pragma omp declare target(elsewhere)

static void count(int *size) {
#pragma omp parallel
#pragma omp single
  *size = omp_get_num_threads();
}

// CHECK: define {{.*}}_main_l
int main(int argc, char **argv) {
  int seen[9], few = 2 + argc;
#pragma omp target map(from : seen)
  {
    seen[0] = omp_get_max_threads();
    count(&seen[1]);
    for (int round = 0; round < 2; round++) {
      // REFUSED: set-num-threads.c:[[#@LINE+1]]:{{.*}} 'omp_set_num_threads' {{.*}} [OF202]
      omp_set_num_threads(few + round);
      count(&seen[2 + round]);
    }
#pragma omp parallel num_threads(6)
    {
      // This is for the thread's own nested regions, and ends with the region.
      if (omp_get_thread_num() == 1) omp_set_num_threads(9);
      if (omp_get_thread_num() < 2) seen[4 + omp_get_thread_num()] = omp_get_max_threads();
#pragma omp single
      seen[6] = omp_get_num_threads();
#ifdef UNKNOWN_CALLEE
      elsewhere();
#endif
    }
    count(&seen[7]);
    seen[8] = omp_get_thread_limit();
  }
  EXPECT(seen[0] > 6 && seen[1] == seen[0] && seen[8] == seen[0]);
  EXPECT(seen[2] == 3 && seen[3] == 4 && seen[4] == 4 && seen[5] == 9 && seen[6] == 6 && seen[7] == 4);
}
