// The stock runtime's locks order what they guard, and nothing else.
//
// RUN: %ompforge sim --check --stock clang -fopenmp --offload-arch=gfx90a -O3 %s -o %t.amd
// RUN: %t.amd 2>&1 | FileCheck %s --implicit-check-not=warning
// RUN: not %t.amd OUTSIDE 2>&1 | FileCheck %s --check-prefix=OUTSIDE
//
// The one for NVIDIA excludes nobody. The check is of the program, so it gets one that does.
// RUN: %ompforge sim --check --stock clang -fopenmp --offload-arch=sm_90 -O3 -DLOCK %s -o %t.nvidia
// RUN: %t.nvidia 2>&1 | FileCheck %s --check-prefixes=WARNING,CHECK
// RUN: not %t.nvidia OUTSIDE 2>&1 | FileCheck %s --check-prefix=OUTSIDE
// WARNING: warning: on a GPU, LLVM's faulty lock for NVIDIA would let this thread in beside another

#include "Inputs/mistakes.h"
#include <omp.h>
#include <stdio.h>

int main(int argc, char **argv) {
  int count = 0, seen[3][128], outside = MISTAKE(OUTSIDE);
  omp_lock_t lock = {0};
#pragma omp target teams num_teams(3) thread_limit(128) map(count, seen, lock)
#pragma omp parallel num_threads(128)
  {
#ifdef LOCK
    omp_set_lock(&lock);
#else
#pragma omp critical
#endif
    count++; // OUTSIDE-DAG: write by {{.*}}check-locks.c:[[@LINE]]
#ifdef LOCK
    omp_unset_lock(&lock);
#endif
    if (outside) seen[omp_get_team_num()][omp_get_thread_num()] = count; // OUTSIDE-DAG: read by {{.*}}:[[@LINE]]
  }
  printf("count %d\n", count); // CHECK: count 384
}
