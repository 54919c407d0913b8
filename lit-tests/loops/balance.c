// Under `dynamic` and `guided`, threads draw chunks from a counter where iterations may be uneven.
//
// RUN: %device-ir sm_90 %s | FileCheck %s
// RUN: %remarks gfx90a %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF134 --implicit-check-not=OF135
// RUN: %sim-run-rewritten 6 sm_90,gfx90a %s

#include "../Inputs/expect.h"

enum { N = 150 };

// CHECK-LABEL: define {{.*}}_triangle_l
// CHECK:       atomicrmw add {{.*}}addrspace(3) {{.*}}, i32 1 syncscope("block") monotonic
long triangle(int n, int *a) {
  long sum = 0;
  int last = -1;
  // REMARK: balance.c:[[#@LINE+1]]:{{.*}} [OF134]
#pragma omp target teams distribute parallel for schedule(dynamic, 3) map(a[:N], last) reduction(+ : sum) lastprivate(last)
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) sum += a[j];
    last = i;
  }
  return sum + last;
}

// Some threads start the next round while others are still drawing.
void rounds(int *counts) {
#pragma omp target parallel num_threads(40) map(counts[:3 * N])
  for (int round = 0; round < 3; round++)
    // REMARK: balance.c:[[#@LINE+1]]:{{.*}} [OF134]
#pragma omp for schedule(guided) nowait
    for (int i = 0; i < N; i++)
      for (int j = 0; j <= i % 4; j++) counts[round * N + i]++;
}

// The first thread joins only once the others have done everything.
int latecomer(void) {
  int done = 0;
#pragma omp target parallel num_threads(128) map(done)
  {
    for (int seen = 0; omp_get_thread_num() == 0 && omp_get_num_threads() == 128 && seen < N;) {
#pragma omp atomic read
      seen = done;
    }
    // REMARK: balance.c:[[#@LINE+1]]:{{.*}} [OF134]
#pragma omp for schedule(dynamic)
    for (int i = 0; i < N; i++) {
#pragma omp atomic
      done++;
    }
  }
  return done;
}

// CHECK-LABEL: define {{.*}}_rounded_l
// CHECK-NOT:   atomicrmw
// CHECK-LABEL: define {{.*}}_even_l
// CHECK-NOT:   atomicrmw
// CHECK-LABEL: define {{.*}}_tickets_l
double rounded(int *a) {
  double sum = 0;
  // REMARK: balance.c:[[#@LINE+1]]:{{.*}} same bits on every run{{.*}} [OF135]
#pragma omp target parallel for schedule(dynamic) map(a[:N], sum) reduction(+ : sum)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < i; j++) sum += a[j];
  return sum;
}

void even(int *a) {
#pragma omp target parallel for schedule(dynamic) map(a[:N])
  for (int i = 0; i < N; i++) a[i] = 1;
}

// A barrier between the rounds could hold up a thread for which another waits.
int tickets(void) {
  int next = 0, most = 0;
#pragma omp target parallel num_threads(8) map(next, most) reduction(max : most)
  for (int round = 0; round < 2; round++)
    // REMARK: balance.c:[[#@LINE+1]]:{{.*}} starts again {{.*}} [OF135]
#pragma omp for schedule(dynamic) nowait
    for (int i = 0; i < N; i++) {
#pragma omp atomic capture
      most = ++next;
    }
  return most;
}

int main(void) {
  static int a[N], counts[3 * N];
  even(a);
  EXPECT(triangle(N, a) == N * (N - 1) / 2 + N - 1 && rounded(a) == N * (N - 1) / 2);
  rounds(counts);
  for (int i = 0; i < 3 * N; i++) EXPECT(counts[i] == i % N % 4 + 1);
  EXPECT(latecomer() == N && tickets() == 2 * N);
}
