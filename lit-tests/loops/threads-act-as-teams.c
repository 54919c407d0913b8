// A distribute loop with no parallel region uses every thread, unless teams can be told apart.
//
// RUN: %remarks sm_90 %s | grep OF114 | FileCheck %s --implicit-check-not=remark
// RUN: %sim-run sm_90,gfx90a %s

#include <omp.h>
#include <stdio.h>

enum { N = 9001 };
static long twice(long x) { return 2 * x; }

int main(void) {
  static long a[N], b[N];
  long sum = 5, bad = 0;
  int teams = 0, counted = 0;
  // CHECK: .c:[[@LINE+1]]:{{.*}} remark: every thread acts as a team
#pragma omp target teams loop map(from : a) reduction(+ : sum)
  for (int i = 0; i < N; i++) sum += a[i] = twice(i);
  // CHECK: .c:[[@LINE+1]]:{{.*}} remark: every thread acts as a team
#pragma omp target teams distribute simd map(from : b)
  for (int i = 0; i < N; i++) b[i] = i + 1;
  for (int i = 0; i < N; i++) bad += a[i] != 2 * i || b[i] != i + 1;

  // One named team runs its iterations in order.
#pragma omp target teams distribute num_teams(1) map(a)
  for (int i = 1; i < N; i++) a[i] = a[i - 1] + 1;
  // Here something happens once for each team.
#pragma omp target teams map(counted, b)
  {
#pragma omp atomic
    counted++;
#pragma omp distribute
    for (int i = 0; i < 7; i++) b[i] = 0;
  }
#pragma omp target teams distribute map(teams)
  for (int i = 0; i < 7; i++)
    if (i == 0) teams = omp_get_num_teams();
  bad += sum != 5 + (long)N * (N - 1) || a[N - 1] != N - 1 || counted < 1 || teams < 1;
  puts(bad ? "FAIL" : "PASS");
  return bad != 0;
}
