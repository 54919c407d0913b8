// A kernel stays queued across host code that cannot tell, and has run before anything that can.
//
// RUN: %stock-library && clang++ -O2 -DCATCHER -I%S/Inputs -c %s -o %t.catcher.o
// RUN: %queue-cxx %s %t.stock.o %t.catcher.o -o %t && %t | FileCheck %s --match-full-lines
// LLVM 20 links its whole device runtime at -O0, with the calls to the host that keep every launch waiting.
// RUN: %if !llvm20 %{ %queue-cxx -O0 -g %s %t.stock.o %t.catcher.o -o %t && %t | FileCheck %s --match-full-lines %}
//
// RUN: %queue-cxx -fuse-ld=gold %s %t.stock.o %t.catcher.o -o %t && %t | FileCheck %s --match-full-lines
//
// RUN: env OMPFORGE_NO_QUEUE=1 %t | FileCheck %s --check-prefix=OFF
// RUN: env LIBOMPTARGET_INFO=16 %t | FileCheck %s --check-prefix=OFF
// RUN: env OMPFORGE_OPTIONS=disable=omp-queue %queue-cxx %s %t.stock.o %t.catcher.o -o %t
// RUN: %t | FileCheck %s --check-prefix=OFF
// RUN: %queue-cxx -DTOOL %s %t.stock.o %t.catcher.o -o %t && %t | FileCheck %s --check-prefix=OFF
// RUN: %queue-cxx -DREPORTS %s %t.stock.o %t.catcher.o -o %t && %t | FileCheck %s --check-prefix=OFF
// RUN: %queue-cxx -fopenmp-force-usm -c %s -o %t.o && llvm-nm %t.o | not grep _launch$
// OFF-NOT: queued
// OFF:     the end: ran

#include "counter.h"
#include <chrono>
#include <cmath>
#include <cstring>

int has_run_when_caught(void (*callback)());

#ifdef CATCHER
int has_run_when_caught(void (*callback)()) {
  try {
    callback();
  } catch (int) {
  }
  return stock_has_run();
}
#else

#ifdef TOOL
extern "C" void *ompt_start_tool(unsigned, const char *) { return nullptr; }
#endif
extern "C" void __tgt_set_info_flag(unsigned);

__attribute__((noinline)) static void bump() { BUMP; }
__attribute__((noinline)) static void bump_by_tail_call() { return bump(); }
__attribute__((noinline)) static int observe_in_callee() { return stock_has_run(); }
__attribute__((noinline)) static void read_clock() { omp_get_wtime(); }

static int choice;
__attribute__((noinline)) static void bump_and_branch() {
  bump();
  switch (choice) {
  case 1: return bump();
  case 2: return bump_by_tail_call();
  case 3: case 5: return;
  case 4: bumps += 0 * rand();
  }
}

struct Bumper {
  __attribute__((always_inline)) ~Bumper() { bump(); }
};

__attribute__((noinline)) static void bump_while_unwinding() {
  Bumper bumper;
  throw 1;
}

int (*through_pointer)() = has_run;
double number = 2;
int flag;

int main(int, char **argv) {
  stock_map_counter();
#ifdef REPORTS
  __tgt_set_info_flag(0);
#endif
  // CHECK: nothing: queued
  AFTER("nothing", bump(), ran = has_run());
  // CHECK-NEXT: tail call: queued
  AFTER("tail call", bump_by_tail_call(), ran = has_run());
  // CHECK-NEXT: library: queued
  AFTER("library", bump(), number = exp(-number), bumps += strlen(argv[0]) > 9999, ran = has_run());

  // CHECK-NEXT: clock: ran
  AFTER("clock", bump(), number = omp_get_wtime(), ran = has_run());
  // CHECK-NEXT: chrono: ran
  AFTER("chrono", bump(), std::chrono::steady_clock::now(), ran = has_run());
  // CHECK-NEXT: cycles: ran
  AFTER("cycles", bump(), number = __builtin_readcyclecounter(), ran = has_run());
  // CHECK-NEXT: assembly: ran
  AFTER("assembly", bump(); asm volatile("" ::: "memory"); ran = has_run());
  // CHECK-NEXT: output: ran
  AFTER("output", bump(), fflush(stdout), ran = has_run());
  // CHECK-NEXT: stock function: ran
  AFTER("stock function", bump(), ran = stock_has_run());
  // CHECK-NEXT: in a callee: ran
  AFTER("in a callee", bump(), ran = observe_in_callee());
  // CHECK-NEXT: pointer: ran
  AFTER("pointer", bump(), ran = through_pointer());
  // CHECK-NEXT: atomic: ran
  AFTER("atomic", bump(), __atomic_store_n(&flag, 1, __ATOMIC_SEQ_CST), ran = has_run());
  // CHECK-NEXT: volatile: ran
  AFTER("volatile", bump(), *(volatile int *)&flag = 1, ran = has_run());
  // CHECK-NEXT: flush: ran
  AFTER("flush", bump(); _Pragma("omp flush"); ran = has_run());
  // CHECK-NEXT: parallel: ran
  AFTER("parallel", bump(); _Pragma("omp parallel num_threads(2) reduction(| : ran)") ran = omp_get_thread_num() && has_run());
  // CHECK-NEXT: return: ran
  AFTER("return", ran = stock_has_run_after(bump));
  // CHECK-NEXT: return by tail call: ran
  AFTER("return by tail call", ran = stock_has_run_after(bump_by_tail_call));
  // CHECK-COUNT-6: return by any way: ran
  for (choice = 0; choice < 6; choice++)
    AFTER("return by any way", ran = stock_has_run_after(bump_and_branch));
  // A callee that never asked leaves no promise behind.
  // CHECK-NEXT: return after a callee: ran
  AFTER("return after a callee", bump(), read_clock(), ran = stock_has_run_after(bump));
  // A function with so many calls has its checks out of line.
  // CHECK-NEXT: among many calls: ran
#define TEN(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
  AFTER("among many calls", ran = []() __attribute__((noinline)) { return TEN(TEN(bump())), stock_has_run(); }());
  // CHECK-NEXT: exception: ran
  AFTER("exception", ran = has_run_when_caught(bump_while_unwinding));
  // CHECK-NEXT: the end: ran
  SAY("the end", stock_has_run());
  // The simulator complains of a kernel that outlasts the program.
  bump();
}
#endif
