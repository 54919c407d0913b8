// A block is as wide as the constant num_threads of its regions, unless a thread_limit is lower.
//
// RUN: %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"

int main(void) {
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
