// LLVM 19's back end knows kernels by their addresses. None may land on that of a function which has been deleted.
// Whether one would depends on the heap, so this compiles with many sizes of malloc's cache.
//
// REQUIRES: llvm19
// RUN: seq 0 4 60 | xargs -I{} env GLIBC_TUNABLES=glibc.malloc.tcache_count={} \
// RUN:   %cc -O3 --offload-arch=sm_90 --offload-device-only -S %s -o - > %t.s
// RUN: grep -c '^.weak .entry __omp_offloading' %t.s | FileCheck %s --match-full-lines
// RUN: grep -c '^.maxntid 256' %t.s | FileCheck %s --match-full-lines
// RUN: grep -c '^.maxnreg 64' %t.s | FileCheck %s --match-full-lines
// CHECK: 64

#define KERNEL(name)                                                                                                   \
  void name(int *a, int n, int sum) {                                                                                  \
    _Pragma("omp target teams distribute parallel for reduction(+ : sum)") for (int i = 0; i < n; i++) sum += a[i]++;  \
  }

KERNEL(first) KERNEL(second) KERNEL(third) KERNEL(fourth)
