// Other threads and other devices find a queued kernel's work done, and a shared device keeps its reference counts.
//
// RUN: %stock-library && %queue-cc %s %t.stock.o -o %t
// RUN: %t | FileCheck %s --match-full-lines
// RUN: env OMPFORGE_SIM_STATS=1 %t alone 2>&1 | FileCheck %s --check-prefix=ALONE

#include "counter.h"
#include <pthread.h>

// A plain flag: a race, but the only way to act while another thread has work queued.
static int turn;
__attribute__((noinline, optnone)) static int is_turn(int number) { return turn == number; }
__attribute__((noinline, optnone)) static void await(int number) {
  while (!is_turn(number))
    ;
}
__attribute__((noinline, optnone)) static void pass(int number) { turn = number; }

__attribute__((noinline)) static void add(int *cell, int device) {
#pragma omp target teams distribute parallel for map(cell[:1]) device(device)
  for (int i = 0; i < 1; i++)
    cell[i]++;
}

static void *unmap(void *cell) {
  int *mapped = cell;
  await(1);
#pragma omp target exit data map(from : mapped[:1])
  pass(2);
  return NULL;
}

static void devices(void) {
  int first = 0, second = 0, ran = 0;
#pragma omp target data map(first) device(0)
#pragma omp target data map(second) device(1)
  {
    int *view = omp_get_mapped_ptr(&first, 0);
    for (int i = 1; i <= 3; i++)
      add(&first, 0), add(&second, 1), ran = *view == i;
  }
  // CHECK: on the other device: ran
  // CHECK-NEXT: 3 3
  SAY("on the other device", ran);
  printf("%d %d\n", first, second);
}

// The last reference goes in another thread. Later regions must map the variable anew.
static void unmapped_by_another(void) {
  int *cell = calloc(1, sizeof *cell);
  pthread_t other;
  pthread_create(&other, NULL, unmap, cell);
#pragma omp target enter data map(to : cell[:1])
  for (int i = 0; i < 3; i++)
    add(cell, 0);
  pass(1), await(2);
  int copied = *cell;
  add(cell, 0);
  // CHECK-NEXT: copied 3, then 4
  printf("copied %d, then %d\n", copied, *cell);
  pthread_join(other, NULL);
}

static void crowd(void) {
  enum { THREADS = 4, STEPS = 60 };
  int ones[] = {1}, totals[THREADS] = {0};
#pragma omp target data map(totals)
#pragma omp parallel num_threads(THREADS)
  for (int step = 0, mine = omp_get_thread_num(); step < STEPS; step++)
#pragma omp target teams distribute parallel for map(to : ones) thread_limit(1)
    for (int i = 0; i < 1; i++)
      totals[mine] += ones[i];
  // CHECK-NEXT: 60 60 60 60
  printf("%d %d %d %d\n", totals[0], totals[1], totals[2], totals[3]);
}

int main(int argc, char **argv) {
  stock_map_counter();
  if (argc == 1)
    devices();
  unmapped_by_another();
  if (argc == 1)
    crowd();
  // A thread that has the device to itself again queues again, through libomptarget.
  // CHECK-NEXT: alone again: queued
  // It has held another up once, so it needs 256 launches.
  // ALONE: {"launches": 404, "waits": 26{{[0-4]}}, {{.*}} "libomptarget_launches": 402,
  for (int i = 0; i < 400; i++) {
    BUMP;
  }
  SAY("alone again", has_run());
}
