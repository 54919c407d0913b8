// What would hang or corrupt a GPU stops the program, with the kernel's name and the source line.
//
// RUN: %ompforge sim --stock clang -fopenmp --offload-arch=sm_90 -O1 %s -o %t.nvidia
// RUN: %ompforge sim --stock clang -fopenmp --offload-arch=gfx90a -O1 %s -o %t.amd
//
// RUN: not %t.nvidia barriers 2>&1 | FileCheck %s --check-prefix=BARRIERS
// RUN: not %t.nvidia shuffle 2>&1 | FileCheck %s --check-prefix=SHUFFLE
// RUN: not %t.amd lock 2>&1 | FileCheck %s --check-prefix=LOCK
// RUN: %t.nvidia lock
// RUN: %t.nvidia rereading
// RUN: not %t.nvidia overrun 2>&1 | FileCheck %s --check-prefixes=BOUNDS,VARIABLE
// RUN: not %t.amd overrun 2>&1 | FileCheck %s --check-prefixes=BOUNDS,FRAME
// RUN: not %t.nvidia stack 2>&1 | FileCheck %s --check-prefix=STACK
// RUN: not %t.amd stack 2>&1 | FileCheck %s --check-prefix=STACK
// RUN: not %t.nvidia null 2>&1 | FileCheck %s --check-prefix=NULL
// RUN: not %t.amd unmapped 2>&1 | FileCheck %s --check-prefix=UNMAPPED
// RUN: not %t.nvidia recursion 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t.nvidia large-frame 2>&1 | FileCheck %s --check-prefix=OVERFLOW
// RUN: not %t.amd trap 2>&1 | FileCheck %s --check-prefix=TRAP
//
// RUN: not env OMP_TARGET_OFFLOAD=disabled %t.nvidia lock 2>&1 | FileCheck %s --check-prefix=FALLBACK
// FALLBACK: error: a target region was about to fall back to the host
// RUN: not env OMPFORGE_SIM_SEED=many %t.nvidia lock 2>&1 | FileCheck %s --check-prefix=SEED
// SEED: error: OMPFORGE_SIM_SEED must be a whole number, not 'many'

#include "Inputs/gpu.h"
#include <sys/mman.h>

#pragma omp begin declare target
SHARED volatile int tile[64];
int *volatile published;

__attribute__((noinline)) static int descend(int depth) {
  volatile int here = depth;
  return depth < 0 ? 0 : descend(here + 1) + here;
}
#pragma omp end declare target

static void barriers(void) {
  // BARRIERS: error: deadlock
  // BARRIERS-NEXT: in __omp_offloading_{{.*}}_barriers_l[[@LINE+1]], block 0
  KERNEL(1, 96) {
    published = 0; // The optimizer drops a barrier with no side effect before or after it.
#ifdef __NVPTX__
    if (THREAD < 32)
      __nvvm_barrier_sync(1); // BARRIERS-NEXT: threads 0-31 wait in barrier 1 at {{.*}}faults.c:[[@LINE]]
    else
      BARRIER(); // BARRIERS-NEXT: threads 32-95 wait in barrier 0 at {{.*}}faults.c:[[@LINE]]
#endif
    published = 0;
  }
}

static void shuffle(void) {
  // SHUFFLE: error: deadlock
  KERNEL(1, 32) {
    if (THREAD < 5)
      tile[THREAD] = SHUFFLE(THREAD, 0); // SHUFFLE: threads 0-4 wait for lanes 0xffffffff at {{.*}}:[[@LINE]]
    BARRIER();
    published = 0;
  }
}

// Lanes in lockstep cannot take turns with a lock. NVIDIA's independent lanes can.
static void lock(void) {
  int held = 0;
  // LOCK: error: deadlock
  KERNEL(1, 2, map(held)) {
    while (__atomic_exchange_n(&held, 1, __ATOMIC_RELAXED)) {} // LOCK: spin at {{.*}}faults.c:[[@LINE]]
    tile[0] = ACTIVE_LANES();
    __atomic_store_n(&held, 0, __ATOMIC_RELAXED);
  }
}

static void overrun(int shift) {
  // BOUNDS: error: shared-memory access outside the frame: 4 bytes at offset 256 of
  // VARIABLE-SAME: a variable of 256 bytes
  // FRAME-SAME: the frame of 256 bytes
  // BOUNDS-NEXT: in __omp_offloading_{{.*}}_overrun_l{{.*}}, block 0, thread 63 at {{.*}}faults.c:[[@LINE+1]]
  KERNEL(1, 64) { tile[THREAD + shift] = 1; }
}

static void stack(void) {
  KERNEL(1, 2) {
    int mine = 1;
    if (THREAD == 0) published = &mine;
    BARRIER();
    // STACK: error: access to another thread's stack
    tile[THREAD] = *published; // STACK-NEXT: thread 1 at {{.*}}faults.c:[[@LINE]]
    BARRIER();
    published = 0;
  }
}

static void store(int *pointer) {
  // NULL: error: illegal memory access at 0x8
  // UNMAPPED: error: illegal memory access at 0x{{[0-9a-f]+}}008
  // UNMAPPED-NEXT: faults.c:[[@LINE+1]]
  KERNEL(1, 1, is_device_ptr(pointer)) { pointer[2] = 1; }
}

static void recursion(void) {
  // OVERFLOW: error: stack overflow
  KERNEL(1, 1) { tile[0] = descend(1); }
}

static void large_frame(int index) {
  KERNEL(1, 64) {
    volatile char large[3 << 20];
    large[index] = 1;
    tile[0] = large[1];
  }
}

// Reading the same value again and again is no deadlock in a thread that is getting somewhere.
static void rereading(void) {
  int one = 1, sum = 0;
  KERNEL(1, 1, map(one, sum)) {
    int own = 0;
    for (int i = 0; i < 1 << 21; i++) own += __atomic_load_n(&one, __ATOMIC_RELAXED);
    sum = own;
  }
}

static void trap(void) {
  // TRAP: error: trap
  KERNEL(4, 8) {
    if (BLOCK == 2 && THREAD == 5) __builtin_trap(); // TRAP-NEXT: block 2, thread 5 at {{.*}}faults.c:[[@LINE]]
  }
}

int main(int argc, char **argv) {
  if (!strcmp(argv[1], "barriers")) barriers();
  if (!strcmp(argv[1], "shuffle")) shuffle();
  if (!strcmp(argv[1], "lock")) lock();
  if (!strcmp(argv[1], "overrun")) overrun(argc - 1);
  if (!strcmp(argv[1], "stack")) stack();
  if (!strcmp(argv[1], "null")) store(NULL);
  if (!strcmp(argv[1], "unmapped")) store(mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (!strcmp(argv[1], "recursion")) recursion();
  if (!strcmp(argv[1], "large-frame")) large_frame(argc);
  if (!strcmp(argv[1], "rereading")) rereading();
  if (!strcmp(argv[1], "trap")) trap();
}
