// A pointer to a team's array, or else to the heap, may reach `free`, which the link must not have to keep.
//
// RUN: %device-ir sm_90 %s | FileCheck %s --implicit-check-not='used = {{.*}}@free'
// RUN: %sim-run sm_90,gfx90a %s

// CHECK: @llvm.compiler.used = {{.*}}_shared_256_

#include "../Inputs/expect.h"

enum { N = 64 };

void reverse(int on_heap) {
  int out[N];
#pragma omp target teams num_teams(1) map(from : out)
  {
    int array[N], *work = on_heap ? malloc(sizeof array) : array;
#pragma omp parallel for
    for (int i = 0; i < N; i++) work[i] = i;
#pragma omp parallel for
    for (int i = 0; i < N; i++) out[i] = work[N - 1 - i];
    if (work != array) free(work);
  }
  for (int i = 0; i < N; i++) EXPECT(out[i] == N - 1 - i);
}

int main(void) { reverse(0), reverse(1); }
