// A kernel gets the stack and the shared memory that a card would give it, with or without `--check`.
//
// RUN: %ompforge sim --stock clang -fopenmp -fopenmp-cuda-mode --offload-arch=sm_90 -O1 %s -o %t.nvidia
// RUN: %ompforge sim --stock clang -fopenmp -fopenmp-cuda-mode --offload-arch=gfx90a -O1 %s -o %t.amd
//
// RUN: %t.nvidia recursion 2
// RUN: not %t.nvidia recursion 3 2>&1 | FileCheck %s --check-prefix=RECURSION -DUSED=1536 -DLIMIT=1024
// RUN: env LIBOMPTARGET_STACK_SIZE=1536 %t.nvidia recursion 3
// RUN: %t.amd recursion 32
// RUN: not %t.amd recursion 33 2>&1 | FileCheck %s --check-prefix=RECURSION -DUSED=16896 -DLIMIT=16384
// RUN: %t.amd array 16384
// RUN: not %t.amd array 16385 2>&1 | FileCheck %s --check-prefix=ARRAY
//
// RUN: %t.nvidia successive 0
// RUN: not %t.amd successive 0 2>&1 | FileCheck %s --check-prefix=FRAME -DUSED=300000 -DLIMIT=131056
// RUN: not %t.nvidia chain 0 2>&1 | FileCheck %s --check-prefix=FRAME -DUSED=600000 -DLIMIT=524288
// FRAME: error: stack overflow: a thread needs [[USED]] bytes of stack, and the limit is [[LIMIT]]
//
// RUN: %t.nvidia shared 16384
// RUN: not %t.nvidia shared 16385 2>&1 | FileCheck %s --check-prefix=SHARED -DLIMIT=49152
// RUN: %t.amd shared 32768
// RUN: not %t.amd shared 32769 2>&1 | FileCheck %s --check-prefix=SHARED -DLIMIT=65536
// RUN: %if llvm22 %{ %t.nvidia shared 65536 %} %else %{ not %t.nvidia shared 65536 %}
// SHARED: error: the kernel uses {{[0-9]+}} bytes of shared memory (32768 static, {{[0-9]+}} dynamic), and the limit is [[LIMIT]]

#include "Inputs/gpu.h"
#include <stdlib.h>

#pragma omp begin declare target
SHARED volatile char tile[32768], elsewhere[32768];

char *volatile published;

#define TOUCH(bytes, index)   \
  char local[bytes];          \
  published = &local[index]; \
  local[index] = 1

// RECURSION: error: stack overflow: recursion and arrays of variable length take [[USED]] bytes, and the limit is [[LIMIT]]
// RECURSION-NEXT: limits.c:[[#@LINE+2]]
__attribute__((noinline)) static int descend(int depth) {
  TOUCH(512, depth);
  return (depth == 0 ? 0 : descend(depth - 1)) ? 1 : local[depth];
}

__attribute__((noinline)) static void large(int index) { TOUCH(300000, index); }

static void arrays(int bytes) {
#ifdef __AMDGPU__
  // ARRAY: error: stack overflow: recursion and arrays of variable length take 16385 bytes
  for (int round = 0; round < bytes % 7; round++) { TOUCH(bytes, round); }
#endif
}
#pragma omp end declare target

int main(int argc, char **argv) {
  int size = atoi(argv[2]);
  // The second descent finds the stack free again.
  if (!strcmp(argv[1], "recursion")) KERNEL(1, 2) { elsewhere[THREAD] = descend(size) + descend(size - THREAD); }
  if (!strcmp(argv[1], "array")) KERNEL(1, 1) { arrays(size); }
  if (!strcmp(argv[1], "successive")) KERNEL(1, 1) {
    { TOUCH(300000, size); }
    { TOUCH(300000, size + 1); }
  }
  if (!strcmp(argv[1], "chain")) KERNEL(1, 1) {
    TOUCH(300000, size);
    if (size) large(size);
  }
  if (!strcmp(argv[1], "shared")) KERNEL(1, 1, ompx_dyn_cgroup_mem(size)) { tile[size % 7] = 1; }
}
