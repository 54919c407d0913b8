// A nest that is not rectangular reaches the runtime even when it counts no iterations.
//
// RUN: %sim-run sm_90,gfx90a %s
// RUN: %sim-run sm_90 -O0 %s

#include "../Inputs/expect.h"

#define TRIANGLE(...)                                                                                        \
  PRAGMA(omp target __VA_ARGS__ collapse(2) map(tofrom : runs))                                              \
  for (int i = 0; i < n; i++)                                                                                \
    for (int j = from; j < i; j++) {                                                                         \
      PRAGMA(omp atomic) runs++;                                                                             \
    }                                                                                                        \
  EXPECT(runs == expected), runs = 0

void triangles(int n, int from, int expected) {
  int runs = 0;
  TRIANGLE(teams distribute);
  TRIANGLE(teams distribute num_teams(2) dist_schedule(static, 2));
  TRIANGLE(teams distribute parallel for);
  TRIANGLE(teams distribute parallel for num_teams(2) schedule(dynamic));
  TRIANGLE(parallel for num_threads(3));
  TRIANGLE(parallel for num_threads(3) schedule(static));
  TRIANGLE(parallel for num_threads(3) schedule(static, 2));
  TRIANGLE(parallel for num_threads(3) schedule(guided));
}

int main(void) { triangles(0, 0, 0), triangles(1, 0, 0), triangles(3, 2, 0), triangles(5, 0, 10); }
