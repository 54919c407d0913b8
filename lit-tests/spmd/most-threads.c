// omp_get_max_threads bounds the threads of later regions, also if its own kernel has none.
//
// RUN: %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"

#pragma omp begin declare target
__attribute__((weak)) void set_most(int threads) { omp_set_num_threads(threads); }
#pragma omp end declare target

int main(void) {
  int most = 0, limit = 0, now = 0, used = 0;
#pragma omp target map(from : most, limit, now)
  most = omp_get_max_threads(), limit = omp_get_thread_limit(), now = omp_get_num_threads();
#pragma omp target parallel reduction(+ : used)
  used++;
  EXPECT(now == 1 && used == most && used == limit);

  used = 0;
#pragma omp target parallel for reduction(+ : used)
  for (int i = 0; i < 2000; i++) used = 1;
  EXPECT(used <= most);

  int is_new = 1;
  used = 0;
#pragma omp target teams distribute parallel for num_teams(1) dist_schedule(static) firstprivate(is_new) reduction(+ : used)
  for (int i = 0; i < 2000; i++) used += is_new, is_new = 0;
  EXPECT(used <= most);

#pragma omp target parallel num_threads(1) map(from : now)
  set_most(3), now = omp_get_max_threads();
  EXPECT(now == 3);

#pragma omp target teams num_teams(1) thread_limit(40) map(from : limit)
  limit = omp_get_max_threads();
  EXPECT(limit == 40);
}
