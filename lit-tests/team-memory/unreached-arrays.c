// The length of an array that is never reached may be anything, and costs the others nothing.
//
// RUN: %sim-run sm_90 %s

#include "../Inputs/expect.h"

enum { N = 64 };

#define LAST_OF(length)                                                                                      \
  ({                                                                                                         \
    int table[length];                                                                                       \
    for (int k = 0; k < length; k++) table[k] = i + k;                                                       \
    table[length - 1];                                                                                       \
  })

void fill(int width, int extra, int wanted, int *by_row) {
  int out[N], threads = 0;
#pragma omp target parallel for num_threads(N) map(from : out) map(to : by_row[ : N]) reduction(max : threads)
  for (int i = 0; i < N; i++) {
    out[i] = LAST_OF(width), threads = omp_get_num_threads();
    if (wanted && by_row[i]) out[i] += LAST_OF(extra);
  }
  EXPECT(threads == N);
  for (int i = 0; i < N; i++) EXPECT(out[i] == i + width - 1 + (wanted && by_row[i] ? i + extra - 1 : 0));
}

int main(void) {
  int none[N] = {0}, some[N] = {[5] = 1};
  fill(8, 50 << 20, 0, some), fill(8, -1, 1, none), fill(8, 3, 1, some);
}
