// The program's own allocator and a signal's handler come to checks while the runtime is at work.
//
// RUN: %stock-library && %queue-cxx %s %t.stock.o -o %t && timeout 300 %t | FileCheck %s
// CHECK: 3000 of 3000, allocator 1, handler 1

#include "counter.h"
#include <atomic>
#include <csignal>
#include <sys/time.h>

std::atomic<long> calls;
volatile sig_atomic_t has_ticked;

#ifndef __NVPTX__
extern "C" void *__libc_malloc(size_t), __libc_free(void *);
extern "C" void *malloc(size_t bytes) noexcept { return calls++, __libc_malloc(bytes); }
extern "C" void free(void *memory) noexcept { calls++, __libc_free(memory); }
#endif
void on_tick(int) { has_ticked = 1; }

int main() {
  stock_map_counter();
  signal(SIGALRM, on_tick);
  itimerval often = {{0, 500}, {0, 500}};
  setitimer(ITIMER_REAL, &often, nullptr);
  struct { int one; } step = {1};
  int *cell = counter;
  for (int round = 0; round < 1500; round++) {
#pragma omp target
    cell[0]++;
    // The second half goes through libomptarget.
    if (round < 750)
#pragma omp target
      cell[0]++;
    else
#pragma omp target firstprivate(step)
      cell[0] += step.one;
  }
  omp_get_wtime();
  printf("%d of 3000, allocator %d, handler %d\n", *device_counter, calls > 0, has_ticked);
}
