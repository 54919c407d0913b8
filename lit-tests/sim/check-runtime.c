// The stock device runtime draws no report of its own, and what it synchronizes counts.
//
// DEFINE: %{build} = %ompforge sim --check --stock clang -fopenmp %s -o %t
// RUN: %{build} --offload-arch=sm_90 -O0 && %t | FileCheck %s
// RUN: not %t NOWAIT 2>&1 | FileCheck %s --check-prefix=NOWAIT
// RUN: %{build} --offload-arch=gfx90a -O0 && %t | FileCheck %s
// RUN: not %t NOWAIT 2>&1 | FileCheck %s --check-prefix=NOWAIT
// RUN: %{build} --offload-arch=sm_90 -O3 && %t | FileCheck %s
// RUN: %{build} --offload-arch=gfx90a -O1 && %t | FileCheck %s
// RUN: not %t NOWAIT 2>&1 | FileCheck %s --check-prefix=NOWAIT
// RUN: not %t NO_FLUSH 2>&1 | FileCheck %s --check-prefix=NO_FLUSH

#include "Inputs/mistakes.h"
#include <omp.h>
#include <stdio.h>

enum { N = 128 };

#pragma omp begin declare target
// Unless the link optimizes, this call keeps a kernel in its state machine.
__attribute__((weak)) void opaque(void) {}
#pragma omp end declare target

static int generic(int waits) {
  int first[N], second[N], sum = 0;
#pragma omp target teams num_teams(1) thread_limit(N) map(alloc : first, second) map(sum)
  {
    int step = 2;
    opaque();
#pragma omp parallel
    {
#pragma omp for nowait
      for (int i = 0; i < N; i++) first[i] = i * step; // NOWAIT-DAG: write by {{.*}}check-runtime.c:[[@LINE]]
      if (waits) {
#pragma omp barrier
      }
#pragma omp for
      for (int i = 0; i < N; i++) second[i] = first[N - 1 - i]; // NOWAIT-DAG: read by {{.*}}check-runtime.c:[[@LINE]]
    }
    for (int i = 0; i < N; i++) sum += second[i];
  }
  return sum;
}

// There are more teams than the reduction has records.
static long reduce(void) {
  long sum = 0;
#pragma omp target teams distribute parallel for num_teams(1100) thread_limit(2) reduction(+ : sum)
  for (int i = 0; i < 2200; i++) sum += i;
#pragma omp target teams distribute parallel for num_teams(70) thread_limit(N) reduction(+ : sum)
  for (int i = 0; i < 1000; i++) sum += i;
  return sum;
}

// Some threads get a state of their own from the runtime, and the others look for theirs.
static int nest(void) {
  int answers = 0;
#pragma omp target parallel num_threads(8) map(answers)
  for (int round = 0; round < 2; round++) {
    if (omp_get_thread_num() % 2) {
#pragma omp parallel
      opaque();
    }
#pragma omp atomic
    answers += omp_get_level() < 2;
  }
  return answers;
}

static int flush(int flushes) {
  int message = 0, flag = 0, copy = 0;
#pragma omp target teams num_teams(2) map(message, flag, copy)
#pragma omp parallel num_threads(1)
  if (omp_get_team_num() == 0) {
    message = 42; // NO_FLUSH: write by block 0, {{.*}}check-runtime.c:[[@LINE]]
#pragma omp atomic write release
    flag = 1;
  } else {
    for (int seen = 0; !seen;) {
#pragma omp atomic read
      seen = flag;
    }
    if (flushes) {
#pragma omp flush
    }
    copy = message; // NO_FLUSH-NEXT: read by block 1, {{.*}}check-runtime.c:[[@LINE]]
  }
  return copy;
}

int main(int argc, char **argv) {
  printf("%d\n", generic(!MISTAKE(NOWAIT))); // CHECK: 16256
  printf("%d\n", flush(!MISTAKE(NO_FLUSH))); // CHECK-NEXT: 42
  printf("%ld\n", reduce());                 // CHECK-NEXT: 2918400
  printf("%d\n", nest());                    // CHECK-NEXT: 16
}
