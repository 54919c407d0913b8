// Static schedules keep their assignment of iterations, and dynamic ones need no runtime.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-loops \
// RUN:   | FileCheck %s --implicit-check-not=@__kmpc --implicit-check-not=@malloc
// RUN: %remarks gfx90a %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF112
// RUN: %sim-run sm_90,gfx90a %s

// CHECK-COUNT-6: define {{.*}} @__omp_offloading

#include "../Inputs/expect.h"

enum { N = 500, THREADS = 7 };
int hits[N], owner[N];

void fixed(int n, int chunk) {
#pragma omp target parallel for num_threads(THREADS) schedule(static, chunk)
  for (int i = 0; i < n; i++) hits[i]++, owner[i] = omp_get_thread_num();
  for (int i = 0; i < n; i++) EXPECT(owner[i] == i / chunk % THREADS);

#pragma omp target parallel for num_threads(THREADS) schedule(static)
  for (int i = 0; i < n; i++) hits[i]++, owner[i] = omp_get_thread_num();
  for (int i = 1; i < n; i++) EXPECT(owner[i] == owner[i - 1] || owner[i] == owner[i - 1] + 1);
  EXPECT(owner[n - 1] == (n < THREADS ? n : THREADS) - 1);

#pragma omp target teams distribute parallel for num_teams(3) schedule(static, chunk)
  for (int i = 0; i < n; i++) hits[i]++;
}

void dealt(int n, int chunk) {
  // REMARK: schedules.c:[[@LINE+1]]:{{.*}} dealt to threads in turn, with no runtime or heap [OF112]
#pragma omp target teams distribute parallel for num_teams(3) schedule(dynamic, chunk)
  for (int i = 0; i < n; i++) hits[i]++;

  // REMARK: schedules.c:[[@LINE+1]]:{{.*}} [OF112]
#pragma omp target parallel for num_threads(THREADS) schedule(guided)
  for (long i = 0; i < n; i++) hits[i]++;

  int next = 0;
  // REMARK: schedules.c:[[@LINE+1]]:{{.*}} [OF112]
#pragma omp target parallel for num_threads(THREADS) ordered map(tofrom : next)
  for (int i = 0; i < n; i++) {
#pragma omp ordered
    hits[i] += next++ == i;
  }
}

int main(void) {
  const int runs[][2] = {{N, 1}, {N, 13}, {3, 2}, {100, 1000}};
  for (int run = 0; run < 4; run++) {
    fixed(runs[run][0], runs[run][1]);
    dealt(runs[run][0], runs[run][1]);
    for (int i = 0; i < N; i++) EXPECT(hits[i] == (i < runs[run][0] ? 6 : 0)), hits[i] = 0;
  }
}
