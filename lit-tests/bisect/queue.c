// A program that can tell that a launch is queued, by reading the device's memory, leads to `omp-queue`.
//
// LLVM 20 links its whole device runtime at -O0, with the calls to the host that keep every launch waiting.
// UNSUPPORTED: llvm20
// RUN: rm -rf %t && mkdir %t && cd %t && cp %s program.c
// RUN: %ompforge bisect --test ./a.out --build '"$OMPFORGE" sim clang -fopenmp --offload-arch=sm_90 -O0 program.c' \
// RUN:   | FileCheck %s
// CHECK: pass: omp-queue

#include <omp.h>

int main(void) {
  int *cell = omp_target_alloc(sizeof *cell, 0);
  for (int step = 0; step < 3; step++)
#pragma omp target is_device_ptr(cell)
    *cell = step;
  return *cell != 2;
}
