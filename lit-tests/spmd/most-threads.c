// A kernel with no parallel region still knows how many threads one would get.
//
// RUN: %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"

int main(void) {
  int most = 0, limit = 0, now = 0, used = 0;
#pragma omp target map(from : most, limit, now)
  most = omp_get_max_threads(), limit = omp_get_thread_limit(), now = omp_get_num_threads();
#pragma omp target parallel reduction(+ : used)
  used++;
  EXPECT(now == 1 && used == most && used == limit);

#pragma omp target teams num_teams(1) thread_limit(40) map(from : limit)
  limit = omp_get_max_threads();
  EXPECT(limit == 40);
}
