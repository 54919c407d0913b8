// A loop that only memory limits gets few registers on NVIDIA, so that more threads run at once.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-loops | FileCheck %s --check-prefix=LIMIT
// RUN: %raw-ir sm_90 %s -DSCALE=/ | %opt -passes=omp-loops -S | FileCheck %s --implicit-check-not=maxnreg
// RUN: %raw-ir sm_90 %s -O0 | %opt -passes=omp-loops -S | FileCheck %s --implicit-check-not=maxnreg
// RUN: %raw-ir gfx90a %s | %opt -passes=omp-loops -S | FileCheck %s --implicit-check-not=maxnreg

// LIMIT: maxnreg"{{="|, i32 }}32
// CHECK: "ompforge-rewritten"

#ifndef SCALE
#define SCALE *
#endif

void scale(double *a, double factor, int n) {
#pragma omp target teams distribute parallel for map(a[:n])
  for (int i = 0; i < n; i++) a[i] = a[i] SCALE factor;
}
