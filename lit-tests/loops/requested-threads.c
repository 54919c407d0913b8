// A block is as wide as the constant num_threads of its regions, unless a thread_limit is lower.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-loops | FileCheck %s
// RUN: %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"

// Threads that no region wants leave at once, so that the others can use the hardware's barrier.
// CHECK-LABEL: define {{.*}}_one_request_l
// CHECK-NOT:   atomicrmw
void one_request(int threads) {
  int seen[128], sum = 0;
#pragma omp target teams num_teams(1) map(tofrom : sum)
  {
#pragma omp parallel num_threads(threads)
    seen[omp_get_thread_num()] = omp_get_num_threads();
#pragma omp parallel num_threads(threads) reduction(+ : sum)
    sum += seen[threads - 1 - omp_get_thread_num()];
  }
  EXPECT(sum == threads * threads);
}

// This one can see the whole team.
// CHECK-LABEL: define {{.*}}_asks_for_limit_l
// CHECK:       atomicrmw
void asks_for_limit(int threads) {
  int limit = 0, count = 0;
#pragma omp target teams num_teams(1) map(tofrom : limit, count)
  {
    limit = omp_get_max_threads();
#pragma omp parallel num_threads(threads) reduction(+ : count)
    count++;
  }
  EXPECT(count == threads && limit > threads);
}

int main(void) {
  one_request(1), one_request(40), one_request(128), asks_for_limit(40);
  int widths[2];
#pragma omp target teams num_teams(1)
  {
    widths[0] = 0;
#pragma omp parallel num_threads(320)
#pragma omp master
    widths[0] = omp_get_num_threads();
  }
#pragma omp target teams num_teams(1) thread_limit(64)
  {
    widths[1] = 0;
#pragma omp parallel num_threads(320)
#pragma omp master
    widths[1] = omp_get_num_threads();
  }
  EXPECT(widths[0] == 320 && widths[1] == 64);
}
