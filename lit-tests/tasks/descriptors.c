// What a task's descriptor must allow for: private arrays that are not aligned as clang claims, a size that looks
// like a wide alignment, a loop that clang knows to be empty, items that it misdescribes, and parts that repeat.
//
// RUN: %sim-run-rewritten 5 sm_90,gfx90a %s
// RUN: %sim-run-rewritten 5 gfx90a %s -O0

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

typedef struct {
  _Alignas(64) long misaligned;
} Wide;
#pragma omp declare reduction(add : Wide : omp_out.misaligned += omp_in.misaligned) initializer(omp_priv = {0})

void section_and_wide_item(void) {
  int counts[6] = {0};
  Wide wide = {0};
#pragma omp target parallel map(counts, wide) num_threads(4)
#pragma omp single
#pragma omp taskloop reduction(+ : counts[1:4]) reduction(add : wide)
  for (int i = 0; i < 20; i++) counts[1 + i % 4]++, wide.misaligned += (long)&wide % 64;
  EXPECT(counts[0] == 0 && counts[1] == 5 && counts[4] == 5 && counts[5] == 0 && wide.misaligned == 0);
}

// Each round ends the same part of the task.
int untied_loop(void) {
  int sum = 0;
#pragma omp target map(sum)
#pragma omp task untied shared(sum)
  {
    for (int i = 0; i < 8; i++) {
#pragma omp taskyield
      sum += i;
    }
    sum += 100;
  }
  return sum;
}

int main(void) {
  EXPECT(packed_arrays(2) == 50 && size_of_128(4) == 40 && never_runs() == 3 && untied_loop() == 128);
  section_and_wide_item();
}
