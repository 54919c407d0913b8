// `--check` keeps device code within the memory that the device has.
//
// RUN: %ompforge sim --check --stock clang -fopenmp --offload-arch=sm_90 -O1 %s -o %t
// RUN: %t
// RUN: not %t PAST 2>&1 | FileCheck %s --check-prefixes=PAST,LINE
// RUN: not %t BEFORE 2>&1 | FileCheck %s --check-prefixes=BEFORE,LINE
// RUN: not %t ALLOCATED 2>&1 | FileCheck %s --check-prefixes=ALLOCATED,LINE
// RUN: not %t UNMAPPED 2>&1 | FileCheck %s --check-prefixes=UNMAPPED,LINE
// RUN: not %t HOST 2>&1 | FileCheck %s --check-prefixes=HOST,LINE
// RUN: not %t NESTED 2>&1 | FileCheck %s --check-prefix=NESTED
// RUN: not %t VARIABLE 2>&1 | FileCheck %s --check-prefix=VARIABLE
// RUN: not %t HEAP 2>&1 | FileCheck %s --check-prefix=HEAP
// RUN: not %t FREED 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: not %t EARLY_FREE 2>&1 | FileCheck %s --check-prefix=EARLY_FREE
//
// RUN: %ompforge sim --check --stock clang -fopenmp --offload-arch=gfx90a -O1 -DUNIFIED %s -o %t.unified
// RUN: %t.unified HOST
// RUN: %t.unified NESTED
// RUN: not %t.unified ALLOCATED 2>&1 | FileCheck %s --check-prefixes=ALLOCATED,LINE
// RUN: not %t.unified HOST_RACE 2>&1 | FileCheck %s --check-prefix=HOST_RACE

#include "Inputs/gpu.h"
#include "Inputs/mistakes.h"
#include <stdlib.h>

#ifdef UNIFIED
#pragma omp requires unified_shared_memory
#endif

void *llvm_omp_target_alloc_host(size_t bytes, int device);

#pragma omp begin declare target
int table[1000];
int *volatile published;
#pragma omp end declare target

// PAST: error: overrun of mapped memory: write of 4 bytes at offset 40 of a block of 40 bytes
// BEFORE: error: overrun of mapped memory: write of 4 bytes at offset -4 of a block of 40 bytes
// ALLOCATED: error: overrun of mapped memory: write of 4 bytes at offset 8 of a block of 11 bytes
// UNMAPPED: error: use of mapped memory after it was unmapped or freed: write of 4 bytes
// HOST: error: use of an unmapped host pointer: write of 4 bytes
// HOST_RACE: error: data race in global memory
static void store(int *pointer, int index, int threads) {
  // LINE-NEXT: in __omp_offloading_{{.*}}_store_l{{.*}}, block 0, thread 0 at {{.*}}check-memory.c:[[@LINE+1]]
  KERNEL(1, threads, is_device_ptr(pointer)) { pointer[index] = 1; }
}

static void nested(int mapped) {
  int values[4] = {0}, sum = 0;
  struct { int *values; } list = {values};
#pragma omp target data map(list, list.values[:4]) if (mapped)
#pragma omp target map(list, sum)
  // NESTED: error: use of an unmapped host pointer: read of 4 bytes
  sum = list.values[1]; // NESTED-NEXT: check-memory.c:[[@LINE]]
}

static void variable(int index) {
  // VARIABLE: error: overrun of mapped memory: write of 4 bytes at offset 3998 of the variable 'table' of 4000 bytes
  KERNEL(1, 1) { *(volatile int *)((char *)table + index) = 1; }
}

// Enough is freed that the addresses come round again, to another thread.
static void heap(int index, int late) {
  KERNEL(4, 2) {
    for (int round = 0; round < 48; round++) {
      volatile int *block = malloc(65536);
      // HEAP: error: overrun of heap memory: write of 4 bytes at offset 65536 of a block of 65536 bytes
      block[index] = 1; // HEAP-NEXT: check-memory.c:[[@LINE]]
      free((int *)block);
      // FREED: error: use of heap memory after it was freed: write of 4 bytes
      if (late) block[0] = 1; // FREED-NEXT: check-memory.c:[[@LINE]]
    }
  }
}

// What was loaded before the `free` may be used after it.
static void keep(int index) {
  KERNEL(1, 1) {
    published = malloc(64);
    int *block = published;
    int kept = block[index];
    free(block);
    if (published) table[0] = kept;
  }
}

static void share(int waits) {
  int done = 0;
  KERNEL(1, 2, map(done)) {
    if (THREAD == 0) published = malloc(4);
    BARRIER();
    // EARLY_FREE: error: data race in global memory
    if (THREAD == 1) *published = 1; // EARLY_FREE: write by block 0, thread 1 at {{.*}}:[[@LINE]]
    __atomic_fetch_add(&done, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&done, __ATOMIC_RELAXED) < 2) {}
    if (waits) BARRIER();
    if (THREAD == 0) free(published); // EARLY_FREE-NEXT: write by block 0, thread 0 at {{.*}}:[[@LINE]]
  }
}

int main(int argc, char **argv) {
  int device = omp_get_default_device(), cells[20], *mapped;
#pragma omp target data map(cells[5:10]) use_device_addr(cells)
  {
    mapped = cells;
    store(mapped, 14 + MISTAKE(PAST), 1);
    store(mapped, 5 - MISTAKE(BEFORE), 1);
  }
  if (MISTAKE(UNMAPPED)) store(mapped, 5, 1);
  store(omp_target_alloc(12 - MISTAKE(ALLOCATED), device), 2, 1);
  store(MISTAKE(HOST) ? malloc(4) : llvm_omp_target_alloc_host(4, device), 0, 1);
  if (MISTAKE(HOST_RACE)) store(cells, 0, 2);
  nested(!MISTAKE(NESTED));
#ifndef UNIFIED
  variable(MISTAKE(VARIABLE) ? 3998 : 3996);
  heap(16383 + MISTAKE(HEAP), MISTAKE(FREED));
  keep(argc - 1);
  share(!MISTAKE(EARLY_FREE));
#endif
}
