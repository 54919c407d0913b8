// The hook also admits ordinary variable-length arrays on NVIDIA. They work, or they are an error.
//
// RUN: %sim-run sm_90 %s
// RUN: env OMPFORGE_OPTIONS=disable=all not %remarks sm_90 %s | FileCheck %s

#include "../Inputs/expect.h"

int main(int count, char **arguments) {
  int length = 9 + count, out[100];
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(32)
  for (int i = 0; i < 100; i++) {
    // CHECK: variable-length-arrays.c:[[@LINE+1]]:{{.*}} error: {{.*}}give it a constant size [OF401]
    int window[length];
    for (int k = 0; k < length; k++) window[k] = i * k;
    out[i] = window[i % length];
  }
  for (int i = 0; i < 100; i++) EXPECT(out[i] == i * (i % length));
}
