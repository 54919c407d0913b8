// Tasks run at once, on the thread that meets them, and leave no runtime call.
//
// RUN: %device-ir sm_90 %s | FileCheck %s --implicit-check-not=__kmpc_omp_task --implicit-check-not=@malloc
// RUN: %remarks gfx90a %s | FileCheck %s --check-prefix=REMARK
// RUN: %sim-run-rewritten 6 sm_90,gfx90a %s
// An unoptimized recursion keeps its tasks on the heap.
// RUN: %sim-run-rewritten 5 sm_90 %s -O0 -g

#include "../Inputs/expect.h"

enum { N = 70 };

// CHECK: define {{.*}}_one_for_each_l
void one_for_each(int *out) {
#pragma omp target parallel num_threads(8) map(out[:N])
#pragma omp single
  {
    int weights[3] = {1, 2, 3};
    for (int i = 0; i < N; i++) {
      // REMARK-DAG: tasks.c:[[#@LINE+1]]:{{.*}} runs at once {{.*}} [OF130]
#pragma omp task firstprivate(i, weights) if (i % 3) final(i > 60) priority(1) mergeable
      {
        weights[0] += i;
        out[i] = weights[0] + weights[2];
      }
    }
#pragma omp taskwait
    out[0] += weights[0];
  }
}

int chain(int x) {
#pragma omp target map(x)
  {
#pragma omp task shared(x) depend(out : x)
    x += 1;
#pragma omp task shared(x) depend(inout : x)
    {
#pragma omp task shared(x)
      x *= 10;
#pragma omp taskwait
    }
#pragma omp taskwait depend(in : x)
    x += 2;
  }
  return x;
}

// An untied task hands itself back at each scheduling point.
void untied(int *out) {
#pragma omp target teams distribute parallel for map(out[:N])
  for (int i = 0; i < N; i++) {
#pragma omp task untied if (i % 2)
    {
      int kept = i;
#pragma omp taskyield
      kept += 5;
#pragma omp taskyield
      out[i] = kept;
    }
  }
}

static int fibonacci(int n) {
  if (n < 2) return n;
  int a, b;
#pragma omp task shared(a)
  a = fibonacci(n - 1);
#pragma omp task shared(b)
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}

int recursion(int n) {
#pragma omp target map(n)
  n = fibonacci(n);
  return n;
}

int reductions(void) {
  int grouped = 1, by_region = 2;
#pragma omp target parallel num_threads(4) map(grouped, by_region) reduction(task, + : by_region)
  {
#pragma omp task in_reduction(+ : by_region)
    by_region += 100;
#pragma omp single
#pragma omp taskgroup task_reduction(* : grouped)
    for (int i = 1; i <= 4; i++) {
#pragma omp task in_reduction(* : grouped)
      grouped *= i;
    }
  }
  return grouped + by_region;
}

// Devices have cancellation turned off.
int cancellation(int *out) {
  int is_on;
#pragma omp target parallel num_threads(8) map(out[:N]) map(from : is_on)
  {
#pragma omp for
    for (int i = 0; i < N; i++) {
#pragma omp cancel for if (i == 3)
#pragma omp cancellation point for
      out[i] = i;
    }
#pragma omp cancel parallel
#pragma omp barrier
#pragma omp single
    is_on = omp_get_cancellation();
  }
  return is_on;
}

int main(void) {
  int out[N];
  one_for_each(out);
  for (int i = 0; i < N; i++) EXPECT(out[i] == i + 4 + !i);
  EXPECT(chain(3) == 42);
  untied(out);
  for (int i = 0; i < N; i++) EXPECT(out[i] == i + 5);
  EXPECT(recursion(9) == 34);
  EXPECT(reductions() == 24 + 402);
  EXPECT(!cancellation(out));
  for (int i = 0; i < N; i++) EXPECT(out[i] == i);
}
