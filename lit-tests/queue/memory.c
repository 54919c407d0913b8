// A launch waits whenever the host can see memory that it touches, and finds its data where it is now.
//
// RUN: %queue-cc %s -o %t && %t 2>&1 | FileCheck %s --check-prefixes=CHECK,CLOSED --match-full-lines
// RUN: %sim-run sm_90 %s | FileCheck %s --check-prefix=CHECKED
// RUN: %queue-cc -DCLIENT %s -o %t && %t | FileCheck %s --check-prefixes=CHECK,OPEN --match-full-lines

#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef CLIENT
// With this the program could load the driver, and make pinned memory.
void *(*load)(const char *, int) = dlopen;
#endif

#define LOOP _Pragma("omp target teams distribute parallel for") for (int i = 0; i < 1; i++)

__attribute__((noinline)) static void set(int *cell, int value) {
#pragma omp target teams distribute parallel for is_device_ptr(cell)
  for (int i = 0; i < 1; i++)
    cell[i] = value;
}

__attribute__((noinline)) static void set_mapped(int *cell, int value) { LOOP cell[i] = value; }

// Its structure travels by libomptarget.
struct pair { int first, second; };
__attribute__((noinline)) static void set_routed(int *cell, int value) {
  struct pair pair = {value, 0};
#pragma omp target teams distribute parallel for is_device_ptr(cell) map(always, to : pair)
  for (int i = 0; i < 1; i++)
    cell[i] = pair.first;
}

static int **holder;
__attribute__((noinline)) static void set_held(int *unused, int value) {
  int **place = holder;
#pragma omp target teams distribute parallel for is_device_ptr(place)
  for (int i = 0; i < 1; i++)
    place[i][0] = value;
}

__attribute__((noinline)) static void set_captured(int *cell, int value) {
  struct { int *cell; } captures = {cell};
#pragma omp target teams distribute parallel for firstprivate(captures)
  for (int i = 0; i < 1; i++)
    captures.cell[i] = value;
}

#define TRY(name, setter, cell, seen)                                                                                  \
  do {                                                                                                                 \
    static int value;                                                                                                  \
    int *place = cell, *view = seen, ran = 0;                                                                          \
    for (int round = 0; round < 3; round++)                                                                            \
      setter(place, value = __LINE__ * 10 + round), ran = *view == value;                                              \
    printf("%s: %s\n", name, ran ? "ran" : "queued");                                                                  \
  } while (0)

static void hold(int *cell) { omp_target_memcpy(holder, &cell, sizeof cell, 0, 0, 0, omp_get_initial_device()); }

static void visibility(void) {
  int *private = omp_target_alloc(4, 0), sum = 0, host;
  holder = omp_target_alloc(8, 0);
  // A mailbox is pinned, but no pointer in memory leads to it.
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 9; i++)
    sum += i;
  hold(private);
  // CHECK:       device: queued
  // CLOSED-NEXT: routed: queued
  // CLOSED-NEXT: held: queued
  // CLOSED-NEXT: captured: queued
  // OPEN-NEXT:   routed: ran
  // OPEN-NEXT:   held: ran
  // OPEN-NEXT:   captured: ran
  TRY("device", set, private, private);
  TRY("routed", set_routed, private, private);
  TRY("held", set_held, private, private);
  TRY("captured", set_captured, private, private);

  // CHECK-NEXT: managed: ran
  // CHECK-NEXT: held managed: ran
  int *managed = omp_alloc(4, llvm_omp_target_shared_mem_alloc);
  hold(managed);
  TRY("managed", set, managed, managed);
  TRY("held managed", set_held, managed, managed);
  // CHECK-NEXT: pinned: ran
  // CHECK-NEXT: routed pinned: ran
  // CHECK-NEXT: captured pinned: ran
  // CHECK-NEXT: associated pinned: ran
  int *pinned = omp_alloc(4, llvm_omp_target_host_mem_alloc);
  omp_target_associate_ptr(&host, pinned, 4, 0, 0);
  TRY("pinned", set, pinned, pinned);
  TRY("routed pinned", set_routed, pinned, pinned);
  TRY("captured pinned", set_captured, pinned, pinned);
  TRY("associated pinned", set_mapped, &host, pinned);
  omp_target_disassociate_ptr(&host, 0);
}

// Each step overwrites what the step before has uploaded.
static long add_up(int steps, int length, int *source) {
  long *total = calloc(1, sizeof *total);
#pragma omp target data map(total[:1])
  for (int step = 1; step <= steps; step++) {
    source[length - 1] = step;
#pragma omp target teams distribute parallel for map(to : source[:length])
    for (int i = 0; i < 1; i++)
      total[i] += source[length - 1];
    source[length - 1] = 0;
  }
  return *total;
}

// A copy into pinned memory does not wait by itself.
static int last_downloaded(int *cell) {
  for (int step = 1; step <= 3; step++)
#pragma omp target map(from : cell[:1])
    *cell = step;
  return *cell;
}

static void uploads(void) {
  static int source[100000];
  // From libomptarget's pool; more than the copies have room for; freed after each launch; too large to copy.
  // CHECKED:    uploads: 55 5050 55 55
  // CHECK-NEXT: uploads: 55 5050 55 55
  printf("uploads: %ld %ld %ld %ld\n", add_up(10, 2, source), add_up(100, 1000, source), add_up(10, 3000, source),
         add_up(10, 100000, source));
  // CHECK-NEXT: download: 3
  printf("download: %d\n", last_downloaded(omp_alloc(4, llvm_omp_target_host_mem_alloc)));
  // CHECK-NEXT: pinned upload: 55
  printf("pinned upload: %ld\n", add_up(10, 2, omp_alloc(8, llvm_omp_target_host_mem_alloc)));
}

__attribute__((noinline)) static void add(int *values, int first, int count) {
#pragma omp target teams distribute parallel for map(values[first:count])
  for (int i = first; i < first + count; i++)
    values[i]++;
}

__attribute__((noinline)) static void add_always(int *values) {
#pragma omp target teams distribute parallel for map(always, tofrom : values[:1])
  for (int i = 0; i < 1; i++)
    values[i]++;
}

static void mappings(void) {
  static int values[600], other[600];
#pragma omp target data map(values)
  for (int i = 0; i < 3; i++)
    add(values, 1, 2);
  // Its block goes to another array, and then it gets a new one.
#pragma omp target data map(other)
  {
    add(values, 1, 2);
#pragma omp target data map(values[1:599])
    for (int count = 599; count > 0; count -= 100)
      add(values, 1, count);
  }
  // CHECK-NEXT: mappings: 0 10 6 1 0
  printf("mappings: %d %d %d %d %d\n", values[0], values[1], values[3], values[599], other[1]);
#pragma omp target data map(alloc : other)
  for (int i = 0; i < 3; i++)
    add_always(other);
  // CHECK-NEXT: always: 3
  printf("always: %d\n", other[0]);
}

static int total;
__attribute__((noinline)) static void count(void) {
#pragma omp target teams distribute parallel for reduction(+ : total)
  for (int i = 0; i < 5; i++)
    total++;
}

// A total that went through the mailbox a moment ago is now on the device.
static void totals(void) {
  int on_host, *cell = omp_target_alloc(4, 0);
  for (int i = 0; i < 3; i++)
    count();
#pragma omp target data map(total)
  {
    // This launch has the thread watched again.
    set(cell, 0);
    count(), on_host = total;
  }
  // CHECK-NEXT: totals: 15 20
  printf("totals: %d %d\n", on_host, total);
}

static void optional_array(int *optional) {
  int *total = calloc(1, sizeof *total), ran = 1;
#pragma omp target data map(total[:1])
  for (int step = 1, *view = omp_get_mapped_ptr(total, 0); step <= 3; step++) {
    LOOP total[i] += optional ? optional[i] : 1;
    ran = *view == step;
  }
  // CHECK-NEXT: null: 3 0
  printf("null: %d %d\n", *total, ran);
}

int main(int argc, char **argv) {
  visibility();
  uploads();
  mappings();
  totals();
  optional_array((int *)argv[argc]);
}
