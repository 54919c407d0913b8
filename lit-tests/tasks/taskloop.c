// The team shares a taskloop if the other threads have nothing to do in its region.
//
// RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF131 --implicit-check-not=OF132
// RUN: %device-ir sm_90 %s | FileCheck %s --implicit-check-not=__kmpc_taskloop
// RUN: %sim-run-rewritten 10 sm_90,gfx90a %s
// RUN: %sim-run-rewritten 10 sm_90 %s -O0 -g

#include "../Inputs/expect.h"

enum { N = 100 };

// CHECK-LABEL: define {{.*}}_by_iteration_l
// CHECK:       @llvm.nvvm.shfl.sync
long by_iteration(int n, int *threads) {
  long sum = 5, most = 0;
#pragma omp target map(threads[:N], sum, most)
  // REMARK: taskloop.c:[[#@LINE+1]]:{{.*}} [OF131]
#pragma omp parallel master taskloop num_threads(8) reduction(+ : sum) reduction(max : most)
  for (int i = 0; i < n; i++) threads[i] = omp_get_thread_num(), sum += i, most = i > most ? i : most;
  return sum + most;
}

// The first thread's locals are within every task's reach, even through a pointer.
int in_steps(int n, int *out) {
  int result;
#pragma omp target parallel num_threads(40) map(out[:N]) map(from : result)
#pragma omp single
  {
    int squares[N], *view = squares, last = -1;
    for (int step = 1; step <= 3; step++) {
      // REMARK: taskloop.c:[[#@LINE+1]]:{{.*}} [OF131]
#pragma omp taskloop shared(view) lastprivate(last) nogroup
      for (int i = n - 1; i >= 0; i -= step) view[i] = i * i + step, last = i;
#pragma omp taskwait
      out[step] = squares[n - 1] + last;
    }
    result = omp_get_num_threads() + omp_get_thread_num();
  }
  return result;
}

// Each task starts from the same firstprivate value, which shows how long it is.
void grains(int n, int grain, int *by_size, int *by_number) {
#pragma omp target teams num_teams(1) map(by_size[:N], by_number[:N])
#pragma omp parallel
#pragma omp masked
  {
    int done = 0;
    // REMARK: taskloop.c:[[#@LINE+1]]:{{.*}} [OF131]
#pragma omp taskloop firstprivate(done) grainsize(grain)
    for (int i = 0; i < n; i++) by_size[i] = ++done;
    // REMARK: taskloop.c:[[#@LINE+1]]:{{.*}} [OF131]
#pragma omp taskloop simd firstprivate(done) num_tasks(grain) safelen(1)
    for (int i = 0; i < n; i++) by_number[i] = ++done;
  }
}

int empty(unsigned long from, unsigned long to) {
  int count = 0;
#pragma omp target map(count)
  // REMARK: taskloop.c:[[#@LINE+1]]:{{.*}} [OF131]
#pragma omp parallel master taskloop reduction(+ : count)
  for (unsigned from_here = from; from_here < (unsigned)to; from_here++) count++;
  return count;
}

// In all of these one thread runs the tasks, in order.
void ordered_by_if(int *a, int defers) {
#pragma omp target parallel map(a[:N])
#pragma omp single
  // REMARK: taskloop.c:[[#@LINE+1]]:{{.*}} its if clause {{.*}} [OF132]
#pragma omp taskloop if (defers)
  for (int i = 1; i < N; i++) a[i] = a[i - 1] + 1;
}

void team_of_one(int *a) {
#pragma omp target map(a[:N])
  // REMARK: taskloop.c:[[#@LINE+1]]:{{.*}} its team has no other{{.*}} [OF132]
#pragma omp taskloop
  for (int i = 1; i < N; i++) a[0] += i;
}

void others_work(int *a) {
#pragma omp target parallel num_threads(4) map(a[:N])
  {
#pragma omp single nowait
    // REMARK: taskloop.c:[[#@LINE+1]]:{{.*}} its region does more {{.*}} [OF132]
#pragma omp taskloop
    for (int i = 4; i < N; i++) a[i] = i;
#pragma omp atomic
    a[0]++;
  }
}

void others_write_a_local(int *a) {
#pragma omp target map(a[:N])
  {
    int flags[2] = {0, 0};
#pragma omp parallel num_threads(2)
    {
      int is_first = 0;
#pragma omp masked
      {
        is_first = 1;
        // REMARK: taskloop.c:[[#@LINE+1]]:{{.*}} its region does more {{.*}} [OF132]
#pragma omp taskloop
        for (int i = 1; i < N; i++) a[i] = i;
      }
      flags[is_first] = 1;
    }
    a[0] = flags[0] + flags[1];
  }
}

int joins_a_group(void) {
  int sum = 0;
#pragma omp target parallel map(sum)
#pragma omp single
#pragma omp taskgroup task_reduction(+ : sum)
  // REMARK: taskloop.c:[[#@LINE+1]]:{{.*}} in_reduction {{.*}} [OF132]
#pragma omp taskloop in_reduction(+ : sum)
  for (int i = 0; i < N; i++) sum += i;
  return sum;
}

int nested(void) {
  int sum = 0;
#pragma omp target parallel num_threads(8) map(sum)
#pragma omp single
  // REMARK: taskloop.c:[[#@LINE+1]]:{{.*}} in_reduction {{.*}} [OF132]
#pragma omp taskloop reduction(+ : sum)
  for (int i = 0; i < 10; i++) {
    // REMARK: taskloop.c:[[#@LINE+1]]:{{.*}} [OF131]
#pragma omp taskloop reduction(+ : sum)
    for (int j = 0; j < 10; j++) sum += i * j;
  }
  return sum;
}

int main(void) {
  int a[N], b[N];
  EXPECT(by_iteration(N, a) == 5 + N * (N - 1) / 2 + N - 1 && by_iteration(0, b) == 5);
  for (int i = 0; i < N; i++) EXPECT(a[i] == i % 8);
  EXPECT(in_steps(N, a) == 40);
  for (int step = 1; step <= 3; step++) EXPECT(a[step] == 99 * 99 + step + 99 % step);
  grains(23, 5, a, b);
  for (int i = 0; i < 23; i++) EXPECT(a[i] == (i < 18 ? i % 6 : i - 18) + 1 && b[i] == (i < 15 ? i % 5 : (i - 15) % 4) + 1);
  EXPECT(empty(9, 2) == 0 && empty(2, 9) == 7);

  a[0] = 0;
  ordered_by_if(a, 0);
  EXPECT(a[N - 1] == N - 1);
  team_of_one(a);
  EXPECT(a[0] == N * (N - 1) / 2);
  a[0] = 0;
  others_work(a);
  EXPECT(a[0] == 4 && a[N - 1] == N - 1);
  others_write_a_local(a);
  EXPECT(a[0] == 2);
  EXPECT(joins_a_group() == N * (N - 1) / 2 && nested() == 45 * 45);
}
