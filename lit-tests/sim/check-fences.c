// A message passes between blocks only through a release and an acquire that are both wide enough.
//
// RUN: %ompforge sim --check --stock clang -fopenmp --offload-arch=sm_90 -O3 %s -o %t.nvidia
// RUN: %ompforge sim --check --stock clang -fopenmp --offload-arch=gfx90a -O3 %s -o %t.amd
// RUN: %t.nvidia
// RUN: %t.amd
//
// RUN: not %t.nvidia NO_RELEASE 2>&1 | FileCheck %s
// RUN: not %t.amd NO_RELEASE 2>&1 | FileCheck %s
// RUN: not %t.nvidia NO_ACQUIRE 2>&1 | FileCheck %s
// RUN: not %t.amd NO_ACQUIRE 2>&1 | FileCheck %s
// RUN: not %t.nvidia NARROW_RELEASE 2>&1 | FileCheck %s
// RUN: not %t.amd NARROW_RELEASE 2>&1 | FileCheck %s
// RUN: not %t.nvidia NARROW_ACQUIRE 2>&1 | FileCheck %s
// RUN: not %t.amd NARROW_ACQUIRE 2>&1 | FileCheck %s
// RUN: not %t.nvidia BROKEN_SEQUENCE 2>&1 | FileCheck %s
// RUN: not %t.amd BROKEN_SEQUENCE 2>&1 | FileCheck %s
// RUN: not %t.amd NARROW_ATOMIC 2>&1 | FileCheck %s --check-prefix=NARROW
// RUN: not %t.nvidia FAILED_SWAP 2>&1 | FileCheck %s --check-prefix=SWAP

#include "Inputs/gpu.h"
#include "Inputs/mistakes.h"

enum How { NONE, BLOCK_FENCE, DEVICE_FENCE, ORDERED_ATOMIC };

#if defined(__NVPTX__)
#define FENCE(how, order) (how == BLOCK_FENCE ? __nvvm_membar_cta() : how == DEVICE_FENCE ? __nvvm_membar_gl() : (void)0)
#elif defined(__AMDGPU__)
#define FENCE(how, order)                                              \
  (how == BLOCK_FENCE    ? __builtin_amdgcn_fence(order, "workgroup") \
   : how == DEVICE_FENCE ? __builtin_amdgcn_fence(order, "agent")     \
                         : (void)0)
#else
#define FENCE(how, order)
#endif

// The flag goes from the first warp through the second, which knows nothing of the message, to the third.
static void pass(int blocks, enum How release, enum How acquire, int replaces) {
  int message[1], flag = 0, copy = 0, threads = blocks == 1 ? 192 : 1;
  KERNEL(blocks, threads, map(message, flag, copy)) if (THREAD % 64 == 0) {
    int who = BLOCK + THREAD / 64;
    if (who == 0) {
      // CHECK: error: data race in global memory
      *message = 42; // CHECK: write by block 0, thread 0 at {{.*}}check-fences.c:[[@LINE]]
      FENCE(release, __ATOMIC_RELEASE);
      if (release == ORDERED_ATOMIC) __atomic_store_n(&flag, 1, __ATOMIC_RELEASE);
      if (release != ORDERED_ATOMIC) __atomic_store_n(&flag, 1, __ATOMIC_RELAXED);
    }
    while (__atomic_load_n(&flag, __ATOMIC_RELAXED) < who) {}
    if (who == 1 && replaces) __atomic_store_n(&flag, 2, __ATOMIC_RELAXED);
    if (who == 1 && !replaces) __atomic_fetch_add(&flag, 1, __ATOMIC_RELAXED);
    if (who == 2) {
      if (acquire == ORDERED_ATOMIC) while (__atomic_load_n(&flag, __ATOMIC_ACQUIRE) != 2) {}
      FENCE(acquire, __ATOMIC_ACQUIRE);
      copy = *message; // CHECK-NEXT: read by block 2, thread 0 at {{.*}}check-fences.c:[[@LINE]]
    }
  }
}

static void count(int blocks) {
  int total = 0;
  KERNEL(blocks, 8, map(total)) {
    // NARROW: error: data race
    // NARROW-COUNT-2: atomic write of block scope by {{.*}}:[[@LINE+1]]
    __scoped_atomic_fetch_add(&total, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  }
}

// A comparison that fails writes nothing, and so releases nothing.
static void swap(int expected) {
  int message[1], flag = 0, done = 0, copy = 0;
  KERNEL(2, 1, map(message, flag, done, copy)) {
    if (BLOCK == 0) {
      *message = 42; // SWAP: write by block 0, thread 0 at {{.*}}:[[@LINE]]
      int old = expected;
      __atomic_compare_exchange_n(&flag, &old, 1, 0, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
      __atomic_store_n(&done, 1, __ATOMIC_RELAXED);
    } else {
      while (!__atomic_load_n(&done, __ATOMIC_RELAXED)) {}
      copy = __atomic_load_n(&flag, __ATOMIC_ACQUIRE);
      copy += *message;
    }
  }
}

int main(int argc, char **argv) {
  for (enum How release = DEVICE_FENCE; release <= ORDERED_ATOMIC; release++)
    for (enum How acquire = DEVICE_FENCE; acquire <= ORDERED_ATOMIC; acquire++) pass(3, release, acquire, 0);
  pass(1, BLOCK_FENCE, BLOCK_FENCE, 0);
  pass(1, DEVICE_FENCE, BLOCK_FENCE, 0);
  if (MISTAKE(NO_RELEASE)) pass(3, NONE, DEVICE_FENCE, 0);
  if (MISTAKE(NO_ACQUIRE)) pass(3, DEVICE_FENCE, NONE, 0);
  if (MISTAKE(NARROW_RELEASE)) pass(3, BLOCK_FENCE, DEVICE_FENCE, 0);
  if (MISTAKE(NARROW_ACQUIRE)) pass(3, DEVICE_FENCE, BLOCK_FENCE, 0);
  if (MISTAKE(BROKEN_SEQUENCE)) pass(3, ORDERED_ATOMIC, ORDERED_ATOMIC, 1);
  count(MISTAKE(NARROW_ATOMIC) ? 2 : 1);
  swap(MISTAKE(FAILED_SWAP) ? 9 : 0);
}
