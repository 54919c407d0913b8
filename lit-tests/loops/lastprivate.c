// Exactly the thread that runs the last iteration copies its value out.
//
// RUN: %remarks sm_90 %s | FileCheck %s
// RUN: %sim-run sm_90 %s

// CHECK-COUNT-7: needs no OpenMP runtime [OF100]

#include "../Inputs/expect.h"

#define LAST(...)                                                                                            \
  {                                                                                                          \
    int last = -1;                                                                                           \
    PRAGMA(omp target __VA_ARGS__ lastprivate(last) map(tofrom : last))                                      \
    for (int i = 0; i < n; i++) last = 3 * i;                                                                \
    EXPECT(last == 3 * (n - 1));                                                                             \
  }

void check(int n) {
  LAST(teams distribute parallel for)
  LAST(teams distribute parallel for num_teams(3) num_threads(11))
  LAST(teams distribute parallel for num_teams(3) thread_limit(32) dist_schedule(static, 50))
  LAST(teams distribute parallel for num_teams(3) thread_limit(8) schedule(static, 5))
  LAST(teams distribute num_teams(4))
  LAST(parallel for num_threads(9))
  LAST(parallel for num_threads(9) schedule(dynamic, 4))
}

int main(void) {
  const int lengths[] = {1, 2, 33, 34, 256, 601};
  for (int i = 0; i < 6; i++) check(lengths[i]);
}
