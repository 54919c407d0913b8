// With `nowait`, some threads start a reduction's next round while others still fold the last one.
//
// RUN: %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"

enum { ROUNDS = 3, N = 256, BINS = 80 };

int main(int count, char **arguments) {
  int rounds = ROUNDS * count, sums[ROUNDS] = {0}, bins[ROUNDS * BINS] = {0};
#pragma omp target parallel map(tofrom : sums)
  for (int round = 0; round < rounds; round++) {
    int *sum = &sums[round];
#pragma omp for nowait reduction(+ : sum[ : 1])
    for (int i = 0; i < N; i++) sum[0] += round;
  }
  for (int round = 0; round < ROUNDS; round++) EXPECT(sums[round] == round * N);

  // An assignment is no update, so every thread has a copy.
#pragma omp target parallel map(tofrom : bins)
  for (int round = 0; round < rounds; round++) {
    int *row = &bins[round * BINS];
#pragma omp for nowait reduction(+ : row[ : BINS])
    for (int i = 0; i < BINS; i++) row[i] = i + round;
  }
  for (int i = 0; i < ROUNDS * BINS; i++) EXPECT(bins[i] == i % BINS + i / BINS);
}
