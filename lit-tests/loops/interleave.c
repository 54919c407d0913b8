// A thread starts the loads of several iterations before it stores for any of them.
//
// RUN: %device-ir sm_90 %s | FileCheck %s
// RUN: %device-ir gfx90a %s | FileCheck %s
// RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF150
// RUN: %sim-run-rewritten 7 sm_90,gfx90a %s

#include "../Inputs/expect.h"

#define LOOP(...) PRAGMA(omp target teams distribute parallel for thread_limit(8) __VA_ARGS__)
enum { N = 200 };

// CHECK-LABEL:   define {{.*}}_scale_l
// CHECK-COUNT-4: load float
// CHECK-COUNT-4: store float
// CHECK:         load float
// CHECK:         store float
int scale(int n, int teams, float *to, float *from) {
  int last = -1;
  // REMARK: interleave.c:[[#@LINE+1]]:{{.*}} starts the loads of 4 iterations together [OF150]
  LOOP(num_teams(teams) map(to[:N], from[:N], last) lastprivate(last))
  for (int i = 0; i < n; i++) to[i] = 2 * from[i], last = i;
  return last;
}

// An index is loaded first. What an iteration has stored, it reads again in its own time.
double gather(int n, int *index, double *from, double *to, double *again) {
  double sum = 0;
  // REMARK: interleave.c:[[#@LINE+1]]:{{.*}} [OF150]
  LOOP(num_teams(2) map(index[:N], from[:N], to[:N]) reduction(+ : sum))
  for (int i = 0; i < n; i++) {
    to[i] = from[index[i]];
    sum += again[i];
  }
  return sum;
}

// A load that only some iterations make stays behind its test.
void guarded(int n, int *bounds, int *from, int *to) {
  // REMARK: interleave.c:[[#@LINE+1]]:{{.*}} [OF150]
  LOOP(num_teams(2) map(bounds[:N], from[:N], to[:N]))
  for (int i = 0; i < n; i++) {
    to[i] = 0;
    if (bounds[i] < N) to[i] = from[bounds[i]];
  }
}

// Even if its address is known early.
// CHECK-LABEL: define {{.*}}_padded_l
// CHECK:       load i16
// CHECK-NOT:   load i16
// CHECK:       br
void padded(int n, int length, short *from, int *to) {
  // REMARK: interleave.c:[[#@LINE+1]]:{{.*}} [OF150]
  LOOP(num_teams(2) map(from[:length], to[:N]))
  for (int i = 0; i < n; i++) {
    int value = to[i];
    if (i < length) value += from[i];
    to[i] = value;
  }
}

// One team's thread runs its iterations in order.
void chain(int n, int teams, int *a) {
  // REMARK: interleave.c:[[#@LINE+1]]:{{.*}} [OF150]
  LOOP(num_teams(teams) map(a[:N]) schedule(static, 1))
  for (int i = 0; i < n; i++) a[i + 8] = a[i] + 1;
}

// A thread that knows its number can keep data of its own between iterations.
void tally(int n, int *counts) {
  LOOP(num_teams(2) map(counts[:16]))
  for (int i = 0; i < n; i++) {
    int *own = &counts[8 * omp_get_team_num() + omp_get_thread_num()];
    own[i / N]++;
  }
}

// So it can in its copy of a reduction's array, which lies on its stack.
void histogram(int n, int *bins, int *values) {
  // REMARK: interleave.c:[[#@LINE+1]]:{{.*}} [OF150]
  LOOP(num_teams(2) map(values[:N]) reduction(+ : bins[:60]))
  for (int i = 0; i < n; i++) bins[values[i]] += 1, values[i] = 0;
}

int main(void) {
  static float to[N], from[N];
  static double values[N], gathered[N];
  static int index[N], numbers[N], picked[N], counts[16], bins[60];
  for (int i = 0; i < N; i++) from[i] = values[i] = numbers[i] = i, index[i] = N - 1 - i;
  for (int n = 1; n < 170; n += 12) {
    EXPECT(scale(n, 2 + n % 3, to, from) == n - 1);
    for (int i = 0; i < N; i++) EXPECT(to[i] == (i < n ? 2 * i : 0));
  }
  EXPECT(gather(N, index, values, gathered, gathered) == N * (N - 1) / 2);

  for (int i = 0; i < N; i++) index[i] = i % 3 ? i : 1 << 28;
  guarded(N, index, numbers, picked);
  for (int i = 0; i < N; i++) EXPECT(picked[i] == (i % 3 ? i : 0)), picked[i] = 0;

  padded(N, 3, (short[]){0, 1, 2}, picked);
  for (int i = 0; i < N; i++) EXPECT(picked[i] == (i < 3 ? i : 0)), picked[i] = 0;

  chain(N - 8, 1, picked);
  for (int i = 0; i < N; i++) EXPECT(picked[i] == i / 8);

  int total = 0;
  tally(N, counts);
  for (int i = 0; i < 16; i++) total += counts[i];
  EXPECT(total == N);

  for (int i = 0; i < N; i++) numbers[i] = i % 2;
  histogram(N, bins, numbers);
  EXPECT(bins[0] == N / 2 && bins[1] == N / 2);
}
