// Disabling a pass keeps the kernels that need it. Only loops can also be lowered without tuning.
//
// RUN: %remarks gfx90a %s | FileCheck %s --check-prefixes=LOOPS,REDUCE,SPMD,MEMORY
// RUN: env OMPFORGE_OPTIONS=disable=omp-loops %remarks gfx90a %s \
// RUN:   | FileCheck %s --check-prefixes=REDUCE,SPMD,MEMORY --implicit-check-not=OF11
// RUN: env OMPFORGE_OPTIONS=disable=omp-reduce %remarks gfx90a %s \
// RUN:   | FileCheck %s --check-prefixes=LOOPS,NO-REDUCE,SPMD,MEMORY --implicit-check-not=OF12
// RUN: env OMPFORGE_OPTIONS=disable=omp-spmd %remarks gfx90a %s \
// RUN:   | FileCheck %s --check-prefixes=LOOPS,REDUCE,NO-SPMD --implicit-check-not=OF101
// RUN: env OMPFORGE_OPTIONS=disable=omp-team-memory %remarks gfx90a %s \
// RUN:   | FileCheck %s --check-prefixes=LOOPS,SPMD,NO-MEMORY --implicit-check-not=OF30
// RUN: env OMPFORGE_OPTIONS=disable=omp-loops %sim-run gfx90a %s
// RUN: env OMPFORGE_OPTIONS=disable=omp-spmd+omp-reduce %sim-run sm_90 %s
//
// RUN: %raw-ir gfx90a %s | opt -S -o %t.ll
// RUN: opt -S %t.ll -o %t.printed.ll
// RUN: %opt '-passes=ompforge<disable=all>' -S %t.ll | diff %t.printed.ll -

#include "../Inputs/expect.h"

enum { N = 100 };

int main(void) {
  int a[N], sum = 0;
  // LOOPS: disable.c:[[@LINE+1]]:{{.*}} [OF110]
#pragma omp target teams distribute parallel for
  for (int i = 0; i < N; i++) a[i] = i;

  // REDUCE:    disable.c:[[@LINE+2]]:{{.*}} [OF120]
  // NO-REDUCE: disable.c:[[@LINE+1]]:{{.*}} left as it was: it needs omp-reduce, which is disabled [OF205]
#pragma omp target parallel for reduction(+ : sum)
  for (int i = 0; i < N; i++) sum += a[i];

  // SPMD:    disable.c:[[@LINE+2]]:{{.*}} [OF101]
  // NO-SPMD: disable.c:[[@LINE+1]]:{{.*}} stays in generic mode: it needs omp-spmd, {{.*}} [OF205]
#pragma omp target
  {
    a[0] = 7;
#pragma omp parallel for
    for (int i = 1; i < N; i++) a[i] += a[0];
  }

  // NO-MEMORY: disable.c:[[@LINE+1]]:{{.*}} it needs omp-team-memory, which is disabled [OF205]
#pragma omp target
  {
    int tile[N];
#pragma omp parallel for
    // MEMORY: disable.c:[[@LINE+1]]:{{.*}} [OF300]
    for (int i = 0; i < N; i++) tile[i] = a[i];
#pragma omp parallel for
    for (int i = 0; i < N; i++) a[i] = tile[N - 1 - i];
  }
  EXPECT(sum == N * (N - 1) / 2);
  for (int i = 0; i < N; i++) EXPECT(a[i] == N - 1 - i + 7);
}
