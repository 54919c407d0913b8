// Lanes that part at a guard meet again before the next barrier, also in a loop with two ways in.
//
// RUN: %sim-run-rewritten 1 sm_90,gfx90a %s

#include "../Inputs/expect.h"

int main(void) {
  unsigned flags[3] = {1, 1, 1}, counts[2] = {0}, out[96];
#pragma omp target teams num_teams(1) thread_limit(96) map(flags, counts, out)
  {
    unsigned ticket = 0, rounds = 0;
    if (flags[0]) goto middle;
  top:
    counts[0]++;
  middle:
    if (flags[1]) ticket = __atomic_fetch_add(&counts[1], 3, __ATOMIC_RELAXED);
    if (++rounds < 3 && flags[2]) goto top;
#pragma omp parallel for firstprivate(ticket)
    for (int i = 0; i < 96; i++) out[i] = ticket + counts[0];
  }
  for (int i = 0; i < 96; i++) EXPECT(out[i] == 6 + 2);
}
