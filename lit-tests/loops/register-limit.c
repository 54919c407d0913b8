// A reduction that only memory limits gets a limit on NVIDIA, so that a known number of threads run at once.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-loops | FileCheck %s --check-prefix=LIMIT
// RUN: %raw-ir sm_90 %s -DSCALE=/ | %opt -passes=omp-loops -S | FileCheck %s --implicit-check-not=maxnreg
// RUN: %raw-ir sm_90 %s -O0 | %opt -passes=omp-loops -S | FileCheck %s --implicit-check-not=maxnreg
// RUN: %raw-ir gfx90a %s | %opt -passes=omp-loops -S | FileCheck %s --implicit-check-not=maxnreg

// LIMIT: maxnreg"{{="|, i32 }}64
// CHECK: "ompforge-rewritten"

#ifndef SCALE
#define SCALE *
#endif

double scale(double *a, double factor, int n) {
  double sum = 0;
#pragma omp target teams distribute parallel for map(a[:n]) reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += a[i] = a[i] SCALE factor;
  return sum;
}
