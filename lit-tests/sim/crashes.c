// Device code that tramples the simulator's own memory still ends with a message.
//
// RUN: %ompforge sim --stock clang -fopenmp --offload-arch=gfx90a -O1 %s -o %t
// RUN: sh -c '"$0" 2>&1; echo "status $?"' %t | FileCheck %s
// CHECK: error: the simulator {{crashed in a launch|panicked}}
// CHECK: `ompforge sim --check` finds that
// CHECK-NEXT: status 70
//
// A crash of the host stays the host's.
// RUN: not --crash %t host 2>&1 | not grep "ompforge sim"

#include "Inputs/gpu.h"
#include <stdlib.h>

#pragma omp begin declare target
char *volatile inside;
#pragma omp end declare target

// The implicit arguments lie amid the simulator's data about the launch.
static void trample(void) {
#ifdef __AMDGPU__
  inside = (char *)(uintptr_t)__builtin_amdgcn_implicitarg_ptr();
  __builtin_memset(inside - 2048, 0x7f, 4096);
#endif
}

int main(int argc, char **argv) {
  KERNEL(1, 2) {
    if (argc == 1) trample();
  }
  abort();
}
