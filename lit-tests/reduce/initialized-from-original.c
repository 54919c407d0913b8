// Every private copy starts from the original as it was, although others may have finished by then.
//
// RUN: %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"

// The sum saturates at a limit that only the original knows.
typedef struct {
  int sum, limit;
} Capped;
#pragma omp declare reduction(capped : Capped : omp_out.sum = omp_out.sum + omp_in.sum, omp_out.limit = -1)  \
    initializer(omp_priv = {0, omp_orig.limit})

enum { N = 300, CELLS = 40, LIMIT = 7 };

void one_warp(void) {
  Capped total = {0, LIMIT};
#pragma omp target parallel for num_threads(32) reduction(capped : total)
  for (int i = 0; i < N; i++) total.sum += total.limit;
  EXPECT(total.sum == N * LIMIT);
}

#define ARRAY(length)                                                                                        \
  for (int k = 0; k < CELLS; k++) cells[k] = (Capped){0, LIMIT};                                             \
  PRAGMA(omp target teams distribute parallel for num_teams(5) thread_limit(8) reduction(capped : cells[ : length])) \
  for (int i = 0; i < N; i++) cells[i % 4].sum += cells[i % 4].limit;                                        \
  EXPECT(cells[3].sum == N / 4 * LIMIT)

int main(int count, char **arguments) {
  Capped cells[CELLS];
  one_warp();
  ARRAY(CELLS);
  ARRAY(count + 3);
}
