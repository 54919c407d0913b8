// A loop sees what its calls wrote in the round before. LLVM's openmp-opt alone loses those writes.
//
// RUN: %sim-run sm_90,gfx90a %s
// RUN: %sim-run sm_90 -O1 -foffload-lto %s

#include "../Inputs/expect.h"

__attribute__((noinline)) static void advance(int *value) { *value += 2; }

int in_helper(int rounds) {
  int value = 1, sum = 0;
  for (int round = 0; round < rounds; round++) sum += value, advance(&value);
  return sum;
}

static void step(int *value) { *value += 2; }

static int for_kept_kernel(int rounds) {
  int value = 1, sum = 0;
  do sum += value, step(&value);
  while (--rounds);
  return sum;
}

static int level(int depth) { return depth < 2 ? omp_get_level() : level(depth - 1) * level(depth - 2); }

// openmp-opt does work on these two kernels: one stays as it was, and one keeps the runtime's state.
void beside_the_runtime(int rounds) {
  int sums[2][4];
#pragma omp target map(from : sums[0])
  {
    omp_set_num_threads(4);
#pragma omp parallel for
    for (int i = 0; i < 4; i++) sums[0][i] = for_kept_kernel(rounds);
  }
#pragma omp target teams distribute parallel for map(from : sums[1])
  for (int i = 0; i < 4; i++) {
    int value = 1, sum = 0, round = 0;
    do sum += value, advance(&value);
    while (++round < rounds);
    sums[1][i] = sum * level(rounds);
  }
  for (int i = 0; i < 8; i++) EXPECT(sums[i / 4][i % 4] == 25);
}

int main(int count, char **arguments) {
  int rounds = count + 4, sums[4][3], threads = 0;
#pragma omp target teams distribute parallel for map(from : sums)
  for (int i = 0; i < 4; i++) {
    int value = 1, sum = 0, round = 0;
    do sum += value, advance(&value);
    while (++round < rounds);
    sums[i][0] = sum, sums[i][1] = in_helper(rounds);

    int other = 1;
    sum = round = 0;
    if (i % 2) goto second_entry;
  first_entry:
    sums[i][2] = 0;
  second_entry:
    sum += other, advance(&other);
    if (++round < rounds) goto first_entry;
    sums[i][2] = sum;
  }
  for (int i = 0; i < 12; i++) EXPECT(sums[i / 3][i % 3] == 25);
  beside_the_runtime(rounds);

  // The shuffles of a reduction are such a loop, and here every thread starts from a constant.
#pragma omp target parallel num_threads(40) reduction(+ : threads)
  threads++;
  EXPECT(threads == 40);
}
