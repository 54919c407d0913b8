// A barrier stands only between accesses that different threads could overtake.
//
// RUN: %remarks sm_90 %s | FileCheck %s
// RUN: %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"

enum { N = 200 };
int a[N], b[N];

int main(int count, char **arguments) {
  // CHECK: barriers.c:[[@LINE+1]]:{{.*}} guards: 0, barriers: 0 [OF101]
#pragma omp target teams num_teams(1)
  {
    int scale = 2 * count;
#pragma omp parallel for
    for (int i = 0; i < N; i++) a[i] = scale * i;
  }

  // CHECK: barriers.c:[[@LINE+1]]:{{.*}} guards: 0, barriers: 1 [OF101]
#pragma omp target teams num_teams(1)
  {
#pragma omp parallel for
    for (int i = 0; i < N; i++) b[i] = a[i] + 1;
#pragma omp parallel for
    for (int i = 0; i < N; i++) a[i] = b[N - 1 - i];
  }
  for (int i = 0; i < N; i++) EXPECT(a[i] == 2 * (N - 1 - i) + 1);

  // Every thread must have read before the first one writes.
  // CHECK: barriers.c:[[@LINE+1]]:{{.*}} guards: 1, barriers: 2 [OF101]
#pragma omp target teams num_teams(1)
  {
    int old = a[N - 1];
    a[N - 1] = 0;
#pragma omp parallel for
    for (int i = 0; i < N; i++) b[i] = old + a[N - 1];
  }
  for (int i = 0; i < N; i++) EXPECT(b[i] == 1);
}
