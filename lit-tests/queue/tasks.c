// A brief `nowait` region is queued at once, if its dependences are known to be met. Any other is libomp's.
//
// RUN: %host-ir sm_90 %s -I%S/Inputs | FileCheck %s --check-prefix=IR
// RUN: %stock-library && %queue-cc %s %t.stock.o -o %t && %t | FileCheck %s --match-full-lines
// RUN: %queue-cc -O0 %s %t.stock.o -o %t.O0 && %t.O0 | FileCheck %s --match-full-lines --check-prefix=ANY
// RUN: env OMPFORGE_NO_QUEUE=1 %t.O0 | FileCheck %s --match-full-lines --check-prefix=ANY

#include "counter.h"
#include <dirent.h>

// IR-LABEL: define {{.*}} @brief(
// IR:       call i32 @ompforge_{{.*}}_try_task({{.*}}, i32 0)
// IR:       call ptr @__kmpc_omp_target_task_alloc(
// IR-NEXT:  call void @ompforge_{{.*}}_copy_task(
__attribute__((noinline)) void brief(int *cell, int count) {
#pragma omp target teams distribute parallel for nowait map(cell[:1])
  for (int i = 0; i < count; i++)
    if (i == 0)
      cell[i]++;
}

// IR-LABEL: define {{.*}} @dependent(
// IR:       call i32 @ompforge_{{.*}}_try_task({{.*}}, i32 1)
__attribute__((noinline)) void dependent(int *cell, int number) {
#pragma omp target teams distribute parallel for nowait depend(inout : cell[0])
  for (int i = 0; i < 1; i++)
    cell[i] = 10 * cell[i] + number;
}

// IR-LABEL: define {{.*}} @with_a_loop(
// IR-NOT:   try_task
// IR:       ret void
__attribute__((noinline)) void with_a_loop(int *cell, int count) {
#pragma omp target teams distribute parallel for nowait
  for (int i = 0; i < 1; i++)
    for (int j = 0; j < count; j++)
      cell[i] ^= cell[j] >> 20;
}

#pragma omp declare target
__attribute__((noinline)) static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
#pragma omp end declare target

// IR-LABEL: define {{.*}} @with_recursion(
// IR-NOT:   try_task
// IR:       ret void
void with_recursion(int *cell) {
#pragma omp target teams distribute parallel for nowait
  for (int i = 0; i < 1; i++)
    cell[i] = fibonacci(cell[i]);
}

static int has_helpers(void) {
  int entries = 0;
  DIR *threads = opendir("/proc/self/task");
  while (readdir(threads))
    entries++;
  return entries > 3;
}

// Once the host has waited for a longer one anywhere but at `taskwait`, such regions go to helper threads.
// RUN: %t overlap | FileCheck %s --check-prefix=OVERLAP
// OVERLAP: helpers: 0 0 1
static int overlap(void) {
  int helpers[3];
  for (int round = 0; round < 3; round++) {
    brief(counter, (1 << 20) + 1);
    if (round == 1)
      omp_get_wtime();
#pragma omp taskwait
    helpers[round] = has_helpers();
  }
  return printf("helpers: %d %d %d\n", helpers[0], helpers[1], helpers[2]) < 0;
}

int main(int argc, char **argv) {
  stock_map_counter();
  if (argc > 1)
    return overlap();
  // CHECK: nowait: queued
  AFTER("nowait", brief(counter, 1), bumps++, ran = has_run());
  // CHECK-NEXT: taskwait: ran
  // ANY:        taskwait: ran
  AFTER("taskwait", brief(counter, 1), bumps++; _Pragma("omp taskwait"); ran = has_run());
#pragma omp taskwait
  *device_counter = 0;
  for (int i = 1; i <= 3; i++)
    dependent(counter, i);
#pragma omp taskwait
  // CHECK-NEXT: chain: 123
  // ANY-NEXT:   chain: 123
  printf("chain: %d\n", *device_counter);
  // CHECK-NEXT: helpers: 0
  printf("helpers: %d\n", has_helpers());

  // An earlier task is not complete until its event is fulfilled.
  omp_event_handle_t event;
#pragma omp task detach(event) depend(out : counter[0])
  bumps++;
  dependent(counter, 5);
  omp_get_wtime();
  *device_counter = 4;
  omp_fulfill_event(event);
#pragma omp taskwait
  // CHECK-NEXT: behind a host task: 45
  // ANY:        behind a host task: 45
  printf("behind a host task: %d\n", *device_counter);

  // This one copies, so it is tried and refused.
  int absent = 7;
  brief(&absent, 1);
#pragma omp taskwait
  // CHECK-NEXT: copied: 8 by helpers: 1
  // ANY-NEXT:   copied: 8 by helpers: 1
  printf("copied: %d by helpers: %d\n", absent, has_helpers());
}
