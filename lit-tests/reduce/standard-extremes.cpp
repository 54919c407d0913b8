// std::max and std::min pick an address. As a reduction's updates they are plain all the same.
//
// RUN: %remarks sm_90 %s | FileCheck %s
// RUN: %sim-run gfx90a %s

#include "../Inputs/expect.h"
#include <algorithm>

enum { N = 500 };

int main() {
  int values[N], top = 0, low = N, before = 0;
  for (int i = 0; i < N; i++) values[i] = i * 7 % N;
  // CHECK: standard-extremes.cpp:[[@LINE+1]]:{{.*}} [OF114]
#pragma omp target teams distribute reduction(max : top) reduction(min : low)
  for (int i = 0; i < N; i++) top = std::max(top, values[i]), low = std::min(values[i] + 1, low);
  EXPECT(top == N - 1 && low == 1);

  // This one also shows its running value.
  // CHECK: standard-extremes.cpp:[[@LINE+1]]:{{.*}} [OF116]
#pragma omp target teams distribute dist_schedule(static) reduction(max : before)
  for (int i = 0; i < N; i++) values[i] = before = std::max(before, i);
  EXPECT(before == N - 1 && values[9] == 9);
}
