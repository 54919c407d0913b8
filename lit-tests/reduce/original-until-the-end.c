// Behind a barrier, a region may count on a reduced array's original being as it was.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-reduce | FileCheck %s --implicit-check-not=@reduction.team.
// RUN: %sim-run sm_90,gfx90a %s

// Only the region with a barrier needs a copy in between.
// CHECK: @reduction.team = internal addrspace(3) global [400 x i8]
// CHECK: define

#include "../Inputs/expect.h"

enum { BINS = 100, N = 1000 };

int main(void) {
  int bins[BINS] = {0}, changed = 0;
#pragma omp target map(tofrom : bins, changed)
  for (int round = 0; round < 2; round++) {
    const int *original = bins;
#pragma omp parallel reduction(+ : bins, changed)
    {
#pragma omp for
      for (int i = 0; i < N; i++) bins[i % BINS]++;
#pragma omp for
      for (int bin = 0; bin < BINS; bin++) changed += original[bin] != round * N / BINS;
    }
  }
#pragma omp target parallel for reduction(+ : bins)
  for (int i = 0; i < N; i++) bins[i % BINS]++;
  EXPECT(changed == 0);
  for (int bin = 0; bin < BINS; bin++) EXPECT(bins[bin] == 3 * N / BINS);
}
