// `--check` names both sides of a race, and accepts the same code once it is ordered.
//
// RUN: %ompforge sim --check --stock clang -fopenmp --offload-arch=sm_90 -O3 %s -o %t.nvidia
// RUN: %ompforge sim --check --stock clang -fopenmp --offload-arch=gfx90a -O3 %s -o %t.amd
// RUN: %t.nvidia
// RUN: %t.amd
//
// DEFINE: %{case} =
// DEFINE: %{nvidia} = not %t.nvidia %{case} 2>&1 | FileCheck %s --check-prefixes=RACE,%{case}
// DEFINE: %{amd} = not %t.amd %{case} 2>&1 | FileCheck %s --check-prefixes=RACE,%{case}
// DEFINE: %{both} = %{nvidia} && %{amd}
// RACE: error: data race
//
// RUN: sh -c '"$0" BARRIER; test $? = 70' %t.nvidia

#include "Inputs/gpu.h"
#include "Inputs/mistakes.h"

#pragma omp begin declare target
SHARED int tile[128], mode;
#pragma omp end declare target

int out[256];

// REDEFINE: %{case} = BARRIER
// RUN: %{both}
// BARRIER-SAME: in team memory, at offset {{[0-9]+}} of 'tile'
// BARRIER-NEXT: in __omp_offloading_{{.*}}_barrier_l
static void barrier(int wrong) {
  KERNEL(1, 128) {
    tile[THREAD] = THREAD; // BARRIER-DAG: write by block 0, thread {{[0-9]+}} at {{.*}}check-races.c:[[@LINE]]
    if (wrong) WARP_BARRIER();
    if (!wrong) BARRIER();
    out[THREAD] = tile[127 - THREAD]; // BARRIER-DAG: read by block 0, thread {{[0-9]+}} at {{.*}}check-races.c:[[@LINE]]
  }
}

// A shuffle makes lanes wait, but orders no memory.
// REDEFINE: %{case} = SHUFFLE
// RUN: %{both}
static void shuffle(int wrong) {
  KERNEL(1, 64) {
    tile[THREAD] = THREAD; // SHUFFLE-DAG: write by {{.*}}:[[@LINE]]
    int other = SHUFFLE(THREAD, LANE ^ 1);
    if (!wrong) WARP_BARRIER();
    out[THREAD] = tile[other]; // SHUFFLE-DAG: read by {{.*}}:[[@LINE]]
  }
}

// Of many reads, the one from another warp is remembered.
// REDEFINE: %{case} = OVERWRITE
// RUN: %{both}
static void overwrite(int wrong) {
  KERNEL(1, 128) {
    out[THREAD] = out[255]; // OVERWRITE-DAG: read by {{.*}}:[[@LINE]]
    WARP_BARRIER();
    if (!wrong) BARRIER();
    if (THREAD == 0) out[255] = 1; // OVERWRITE-DAG: write by block 0, thread 0 at {{.*}}:[[@LINE]]
  }
}

// REDEFINE: %{case} = BLOCKS
// RUN: %{both}
// BLOCKS-SAME: in global memory
static void blocks(int wrong) {
  KERNEL(2, 1) {
    // BLOCKS-DAG: write by block 0, thread 0 at {{.*}}:[[@LINE+2]]
    // BLOCKS-DAG: write by block 1, thread 0 at {{.*}}:[[@LINE+1]]
    ((char *)out)[wrong ? 0 : BLOCK] = BLOCK;
  }
  // The end of a kernel orders everything.
  KERNEL(2, 1) { out[1 + BLOCK] = out[0]; }
}

// REDEFINE: %{case} = COPY
// RUN: %{both}
static void copy(int wrong) {
  KERNEL(1, 2) {
    if (THREAD == 0) __builtin_memset(out, 1, 100 + wrong); // COPY-DAG: write by block 0, thread 0 at {{.*}}:[[@LINE]]
    if (THREAD == 1) out[200] = out[25]; // COPY-DAG: read by block 0, thread 1 at {{.*}}:[[@LINE]]
  }
}

// REDEFINE: %{case} = MIXED
// RUN: %{both}
static void mixed(int wrong) {
  KERNEL(1, 64) {
    __atomic_fetch_add(&out[255], 1, __ATOMIC_RELAXED); // MIXED-DAG: atomic write by {{.*}}:[[@LINE]]
    if (!wrong) BARRIER();
    out[THREAD] = out[255]; // MIXED-DAG: {{^  }}read by {{.*}}:[[@LINE]]
  }
}

// The optimizer loads `mode` in every thread, and then chooses. Only a value that is used counts.
// REDEFINE: %{case} = SPECULATED
// RUN: %{both}
static void speculated(int wrong) {
  KERNEL(1, 64) {
    if (THREAD == 0) *(volatile int *)&mode = 5; // SPECULATED-DAG: write by block 0, thread 0 at {{.*}}:[[@LINE]]
    out[THREAD] = THREAD <= wrong ? mode : 7; // SPECULATED-DAG: read by block 0, thread 1 at {{.*}}:[[@LINE]]
  }
}

// Nor does a value count that a callee returns and a loop carries, until it has an effect.
// REDEFINE: %{case} = RETURNED
// RUN: %{both}
__attribute__((noinline)) static int fetch(int *from) {
  int value = from[THREAD / 64]; // RETURNED-DAG: read by block 0, thread 1 at {{.*}}:[[@LINE]]
  WARP_BARRIER();
  return value;
}

static void returned(int wrong) {
  int arrived = 0;
  KERNEL(1, 64, map(arrived)) {
    if (THREAD == 0) out[255] = 5; // RETURNED-DAG: write by block 0, thread 0 at {{.*}}:[[@LINE]]
    __atomic_fetch_add(&arrived, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&arrived, __ATOMIC_RELAXED) < 64) {}
    int value = fetch(&out[255]);
    BARRIER();
    for (int round = 0; round < wrong + 3; round++) {
      value = value * value + 1;
      if (THREAD <= wrong) out[THREAD] = value;
      WARP_BARRIER();
    }
  }
}

// REDEFINE: %{case} = NAMED
// RUN: %{nvidia}
static void named(int wrong) {
  KERNEL(1, 128) {
    tile[THREAD] = THREAD; // NAMED-DAG: write by {{.*}}:[[@LINE]]
#ifdef __NVPTX__
    __nvvm_barrier_sync_cnt(1 + THREAD / 64, 64);
#else
    BARRIER();
#endif
    out[THREAD] = tile[THREAD ^ (wrong ? 64 : 32)]; // NAMED-DAG: read by {{.*}}:[[@LINE]]
  }
}

// AMD's barrier orders global memory only between a release fence and an acquire fence.
// REDEFINE: %{case} = UNRELEASED
// RUN: %{amd}
// REDEFINE: %{case} = UNACQUIRED
// RUN: %{amd}
static void fenced(int release, int acquire) {
  KERNEL(1, 128) {
    out[THREAD] = THREAD; // UNRELEASED-DAG: write by {{.*}}:[[@LINE]]
#ifdef __AMDGPU__
    if (release) __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    if (acquire) __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
#else
    if (release || acquire) BARRIER();
#endif
    out[128 + THREAD] = out[127 - THREAD]; // UNACQUIRED-DAG: read by {{.*}}:[[@LINE]]
  }
}

int main(int argc, char **argv) {
  barrier(MISTAKE(BARRIER));
  shuffle(MISTAKE(SHUFFLE));
  overwrite(MISTAKE(OVERWRITE));
  blocks(MISTAKE(BLOCKS));
  copy(MISTAKE(COPY));
  mixed(MISTAKE(MIXED));
  speculated(MISTAKE(SPECULATED));
  returned(MISTAKE(RETURNED));
  named(MISTAKE(NAMED));
  fenced(!MISTAKE(UNRELEASED), !MISTAKE(UNACQUIRED));
}
