// What a task's descriptor must allow for: private arrays that are not aligned as clang claims, a size that looks
// like a wide alignment, and a loop that clang knows to be empty.
//
// RUN: %sim-run-rewritten 3 sm_90,gfx90a %s
// RUN: %sim-run-rewritten 3 gfx90a %s -O0

#include "../Inputs/expect.h"

float packed_arrays(int at) {
  float sum = 0, first[5] = {1, 2, 3, 4, 5}, second[5] = {6, 7, 8, 9, 10};
#pragma omp target map(sum)
#pragma omp task firstprivate(first, second) shared(sum)
  {
    sum = second[0] + second[1] + second[2] + second[3];
#pragma omp taskloop shared(sum) num_tasks(1)
    for (int i = 0; i < at; i++) sum += first[i] * second[i];
  }
  return sum;
}

long size_of_128(int n) {
  long sum = 0;
#pragma omp target teams distribute reduction(+ : sum) num_teams(2)
  for (int row = 0; row < n; row++) {
    struct { _Alignas(16) long values[4]; } mine = {{row, 1}};
#pragma omp taskloop firstprivate(mine, n) reduction(+ : sum)
    for (int i = 0; i < 2; i++) sum += mine.values[i] * n;
  }
  return sum;
}

int never_runs(void) {
  int sum = 3;
#pragma omp target parallel map(sum)
#pragma omp single
#pragma omp taskloop reduction(+ : sum)
  for (int i = 0; i < -1; i++) sum += 100;
  return sum;
}

int main(void) { EXPECT(packed_arrays(2) == 50 && size_of_128(4) == 40 && never_runs() == 3); }
