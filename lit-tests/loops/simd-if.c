// A bare `if` on a construct with `simd` gives two versions of its loop. One is kept, and fused; no warning is left.
//
// RUN: %remarks sm_90 %s | FileCheck %s --implicit-check-not=warning
// RUN: %cc -O3 --offload-arch=sm_90 -c %s -o %t.o 2>&1 | count 0
// RUN: %sim-run-rewritten 3 sm_90,gfx90a %s

#include <omp.h>

static int values[300], widths[300];

static void bare(int on) {
  // CHECK: simd-if.c:[[#@LINE+1]]:{{.*}} [OF110]
#pragma omp target teams distribute parallel for simd if (on) map(values)
  for (int i = 0; i < 300; i++)
    values[i] += i;
}

static void serial_unless(int on) {
#pragma omp target teams distribute parallel for simd if (parallel : on) if (simd : on) map(widths)
  for (int i = 0; i < 300; i++)
    widths[i] = omp_get_num_threads();
}

// The program's own choice between two loops looks much the same.
static void own_choice(int on) {
#pragma omp target parallel map(values)
  if (on) {
#pragma omp for simd nowait
    for (int i = 0; i < 300; i++)
      values[i] += 1;
  } else {
#pragma omp for simd if (simd : 0) nowait
    for (int i = 0; i < 300; i++)
      values[i] += 1000;
  }
}

int main(int argc, char **argv) {
  bare(argc), own_choice(argc), serial_unless(argc - 1);
  int wrong = widths[299] != 1;
  serial_unless(argc);
  for (int i = 0; i < 300; i++)
    wrong += values[i] != i + 1;
  return wrong || widths[299] == 1;
}
