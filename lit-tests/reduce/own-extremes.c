// A call is a reduction's `max` or `min` because of what it computes, whatever its name.
//
// RUN: %remarks sm_90,gfx90a %s | FileCheck %s
// RUN: %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"
#include <math.h>

#define EACH(...)                                                                                            \
  PRAGMA(omp target parallel for num_threads(1) __VA_ARGS__) for (int i = 0; i < 3 * BINS; i++)
enum { BINS = 100 };

static double maxnum(double count, double step) { return (count < 0 ? 0 : count) + step; }
static double larger(double left, double right) { return fmax(left, right); }
static double one_more(double left, double right) { return fmax(left + 1, right); }
static void own_reduction_func(double *into, double *other) { *into += *other; }
#pragma omp declare reduction(own : double : own_reduction_func(&omp_out, &omp_in)) initializer(omp_priv = 0)

int main(void) {
  double counts[BINS] = {0}, tops[BINS] = {0}, steps[BINS] = {0}, sum = 0;
  // CHECK: own-extremes.c:[[@LINE+1]]:{{.*}} [OF124]
  EACH(reduction(max : counts)) counts[i % BINS] = maxnum(counts[i % BINS], 1);
  // CHECK: own-extremes.c:[[@LINE+1]]:{{.*}} [OF122]
  EACH(reduction(max : tops)) tops[i % BINS] = larger(tops[i % BINS], i);
  // CHECK: own-extremes.c:[[@LINE+1]]:{{.*}} [OF124]
  EACH(reduction(max : steps)) steps[i % BINS] = one_more(steps[i % BINS], 1);
  EACH(reduction(own : sum)) sum += 2;
  EXPECT(counts[7] == 3 && tops[7] == 207 && steps[7] == 3 && sum == 6 * BINS);
}
