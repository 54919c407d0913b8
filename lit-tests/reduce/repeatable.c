// A floating-point sum has the same bits whatever the order in which teams and threads run.
//
// RUN: %ompforge sim clang -fopenmp --offload-arch=sm_90 -O3 %s -o %t.nvidia
// RUN: %ompforge sim clang -fopenmp --offload-arch=gfx90a -O3 %s -o %t.amd
// RUN: sh -c 'for seed in 1 2 3; do OMPFORGE_SIM_SEED=$seed "$0"; done' %t.nvidia | FileCheck %s
// RUN: sh -c 'for seed in 1 2 3; do OMPFORGE_SIM_SEED=$seed "$0"; done' %t.amd | FileCheck %s

// CHECK:         [[BITS:0x.*]]
// CHECK-COUNT-2: {{^}}[[BITS]]{{$}}

#include "../Inputs/expect.h"

enum { N = 6000 };

int main(void) {
  static float terms[N];
  for (int i = 0; i < N; i++) terms[i] = (i % 2 ? -1e4f : 1e4f) / (1 + i % 97) + 1.f / (1 + i);

  float fused = 0, dynamic = 0, queued[64] = {0};
#pragma omp target teams distribute parallel for reduction(+ : fused)
  for (int i = 0; i < N; i++) fused += terms[i];
#pragma omp target teams distribute parallel for reduction(+ : dynamic) num_teams(9) schedule(dynamic, 3)
  for (int i = 0; i < N; i++) dynamic += terms[i];
  // Records of 256 bytes have 32 places, so these teams take turns.
#pragma omp target teams distribute parallel for reduction(+ : queued) num_teams(100) thread_limit(3)
  for (int i = 0; i < N; i++) queued[i % 63] += terms[i];
  printf("%a %a %a %a\n", fused, dynamic, queued[0], queued[62]);
}
