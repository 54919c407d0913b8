// Sections of run-time length, with lower bounds, in two dimensions, beside scalars and on inner loops.
//
// RUN: %remarks sm_90 %s | FileCheck %s
// RUN: %sim-run sm_90,gfx90a %s
// RUN: %sim-run gfx1100 %s -O0

#include "../Inputs/expect.h"

enum { N = 600, LONGEST = 1000000 };

void section(int *bins, int first, int length) {
  int count = 0;
  // CHECK: array-sections.c:[[@LINE+1]]:{{.*}} shared memory up to 16384 bytes, else global atomics [OF123]
#pragma omp target teams distribute parallel for reduction(+ : bins[first : length], count)
  for (int i = 0; i < N; i++) {
    if (length) bins[first + length - 1 - i % length] += i;
    count++;
  }
  EXPECT(count == N);
  for (int i = 0; length && i < N; i++) bins[first + length - 1 - i % length] -= i;
  for (int i = 0; i <= first + length; i++) EXPECT(bins[i] == 0);
}

void two_dimensions(int rows) {
  long table[12][10] = {0};
  // CHECK: array-sections.c:[[@LINE+1]]:{{.*}} [OF123]
#pragma omp target teams distribute parallel for reduction(+ : table[1 : rows][:10])
  for (int i = 0; i < N; i++) table[1 + i / 10 % rows][i % 10]++;
  for (int i = 0; i < 120; i++) EXPECT(table[i / 10][i % 10] == (i >= 10 && i < 110 ? N / 100 : 0));
}

void inner_loop(int length) {
  int bins[3][100] = {0};
#pragma omp target teams distribute thread_limit(64)
  for (int row = 0; row < 3; row++) {
    int *mine = bins[row];
    // CHECK: array-sections.c:[[@LINE+1]]:{{.*}} [OF122]
#pragma omp parallel for reduction(+ : mine[:length])
    for (int i = 0; i < N; i++) mine[i % length] += row;
  }
  for (int i = 0; i < 300; i++) EXPECT(bins[i / 100][i % 100] == i / 100 * N / 100);
}

int main(void) {
  int *bins = calloc(LONGEST + 10, sizeof *bins);
  // 4,096 elements are the most that fit in shared memory.
  const int lengths[] = {0, 1, 77, 4096, 4097, LONGEST};
  for (int i = 0; i < 6; i++) section(bins, i, lengths[i]);
  two_dimensions(10);
  inner_loop(100);
}
