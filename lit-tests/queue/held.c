// A region leaves its arrays on the device for the next one, until the host touches them or could.
//
// RUN: %host-ir sm_90 %s | FileCheck %s --check-prefix=IR
// RUN: %cc -O2 --offload-arch=sm_90 -c %s -o %t.o -Rpass=ompforge -Rpass-missed=ompforge 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %queue-cc %s -o %t && %t all && env OMPFORGE_NO_QUEUE=1 %t all
// RUN: %queue-cc -O0 %s -o %t.O0 && %t.O0 all
// DEFINE: %{count} = env OMPFORGE_SIM_STATS=1 %t
// RUN: %{count} swaps 2>&1 | FileCheck %s --check-prefix=SWAPS
// RUN: %{count} reads 2>&1 | FileCheck %s --check-prefix=READS
// RUN: %{count} sums 2>&1 | FileCheck %s --check-prefix=SUMS
// RUN: %{count} settings 2>&1 | FileCheck %s --check-prefix=SETTINGS
// RUN: %{count} large 2>&1 | FileCheck %s --check-prefix=ROOMY
// RUN: env OMPFORGE_SIM_FREE_BYTES=1000 %{count} large 2>&1 | FileCheck %s --check-prefix=CROWDED
//
// Arrays have 4,000 bytes, and loops 20 rounds.
// SWAPS:    "bytes_to_device": 8{{...}}, "bytes_from_device": 8000,
// READS:    "bytes_to_device": 84{{...}}, "bytes_from_device": 80000,
// SUMS:     "bytes_from_device": 40{{..}},
// SETTINGS: "bytes_to_device": 4{{[01]..}}, "bytes_from_device": 4000,
// ROOMY:    "bytes_to_device": 2097{{...}}, "bytes_from_device": 2097152,
// CROWDED:  "bytes_to_device": 6291{{...}}, "bytes_from_device": 6291456,

#include "../Inputs/expect.h"
#include <string.h>

enum { N = 1000, ROUNDS = 20 };
static int *a, *b;
#define APART __attribute__((noinline)) static

APART void add(int *to, int *from, int n) {
#pragma omp target map(to[:n], from[:n])
  to[5] += from[5] + 1;
}

// IR-LABEL: define {{.*}} @swaps(
// IR:       call {{.*}} @add.{{[0-9]+}}(
// IR:       call void @ompforge_{{.*}}_release_arrays()
void swaps(void) {
  int *one = a, *other = b, *old;
  for (int round = 0; round < ROUNDS; round++) add(one, other, N), old = one, one = other, other = old;
  EXPECT(a[5] == 10945 && b[5] == 17710);
}

// Only the array that the kernel writes must come back for the host to read it.
static void reads(int *a, int *b) {
  for (int round = 1; round <= ROUNDS; round++) {
    // REMARK-DAG: the region at line [[#@LINE+1]] maps stay on the device for the next one, unless the host touches them [OF705]
#pragma omp target map(a[:N], b[:N])
    a[5] += b[5] + 1;
    if (a[5] != round + b[5]) abort();
  }
}

// A reduction's result comes back by itself.
static void sums(int *a) {
  for (int round = 1; round <= ROUNDS; round++) {
    int sum = 0;
#pragma omp target teams distribute parallel for map(a[:N]) reduction(+ : sum)
    for (int i = 0; i < 9; i++) sum += ++a[i];
    if (sum != 9 * round) abort();
  }
}

static void writes(void) {
  for (int round = 0; round < ROUNDS; round++) add(a, b, N), b[5]++;
  EXPECT(a[5] == ROUNDS * (ROUNDS + 1) / 2);
}

static void copies(void) {
  for (int round = 0; round < 4; round++) add(a, b, N), memcpy(b, a, N * sizeof *a);
  EXPECT(b[5] == 15);
}

APART int peek(int *cell) { return *cell; }

static void calls(void) {
  for (int round = 1; round <= ROUNDS; round++) {
    add(a, b, N);
    // REMARK-DAG: held.c:[[#@LINE+1]]:{{.*}} because 'omp_target_is_present' may use them; put `target data` around the loop
    EXPECT(!omp_target_is_present(a, omp_get_default_device()));
  }
  for (int round = 1; round <= ROUNDS; round++) {
    add(a, b, N);
    if (peek(a + 5) != ROUNDS + round) abort();
  }
}

static void host_loop(int n) {
  for (int round = 0; round < 4; round++) {
    add(a, b, N);
    for (int i = 0; i < n; i++) b[i] += a[i];
  }
  EXPECT(b[5] == 33);
}

// What a kernel writes to a copy that does not come back is lost.
static void scribbles(int *a) {
  for (int round = 0; round < ROUNDS; round++) {
    add(a, b, N);
#pragma omp target map(to : a[:N])
    a[5] = -1;
  }
  EXPECT(a[5] == ROUNDS);
}

// A part of an array, a private copy, and a pointer to what is not mapped.
static void other_views(void) {
  static int fixed[N];
  for (int round = 1; round <= ROUNDS; round++) {
    int seen, *own = a, *address;
    add(a + 2, b, N - 2), add(a, b, N);
#pragma omp target map(from : address)
    address = own;
    if (address && address != own) abort();
    add(fixed, b, N);
#pragma omp target firstprivate(fixed) map(from : seen)
    seen = fixed[5];
    if (seen != round) abort();
  }
  EXPECT(a[5] == ROUNDS && a[7] == ROUNDS);
}

// Its array's memory goes to another variable.
APART void on_stack(void) {
  int local[N] = {0};
  add(local, b, N), add(a, local, N);
}

APART int reuses_stack(void) {
  int local[2 * N], sum = 0;
  for (int i = 0; i < 2 * N; i++) local[i] = 7;
  add(local, b, 2 * N);
  for (int i = 0; i < 2 * N; i++) sum += local[i];
  return sum;
}

static void stacks(void) {
  for (int round = 0; round < 3; round++) on_stack(), on_stack(), EXPECT(reuses_stack() == 14 * N + 1);
  EXPECT(a[5] == 12);
}

// No check may come between such a call and its return.
APART int twice(int number) { return 2 * number; }

APART int jumps(int rounds) {
  for (int round = 0; round < rounds; round++) add(a, b, N);
  __attribute__((musttail)) return twice(rounds);
}

// IR-LABEL: define {{.*}} @reads_restricted.{{[0-9]+}}(
// IR-NOT:   noalias
// IR-SAME:  {{[{]$}}
__attribute__((noinline)) int reads_restricted(const int cell[restrict static 1]) {
  int seen = *cell;
  static int own[N];
  return add(own, b, N), seen;
}

static void attributes(int rounds) {
  EXPECT(jumps(rounds) == 2 * rounds && a[5] == rounds);
  int sum = 0;
  for (int round = 0; round < 3; round++) add(a, b, N), sum += reads_restricted(a + 5);
  EXPECT(sum == 3 * rounds + 6);
}

// A small structure goes up again only when it has changed.
static void settings(int *a) {
  struct { int step, unused, scale; } setting = {1, 0, 1};
#pragma omp target data map(a[:N])
  for (int round = 0; round < ROUNDS; round++) {
    setting.step = 1 + round / 10;
#pragma omp target map(to : setting.step, setting.scale)
    a[5] += setting.step * setting.scale;
  }
  EXPECT(a[5] == 30);
}

static void large(void) {
  enum { LARGE = 1 << 18 };
  int *one = calloc(LARGE, sizeof(int)), *other = calloc(LARGE, sizeof(int));
  for (int round = 0; round < 3; round++) add(one, one, LARGE), add(other, other, LARGE);
  EXPECT(one[5] == 7 && other[5] == 7);
}

int main(int count, char **words) {
#define CASE(name, ...)                                                                                                  if (!strcmp(words[1], "all") || !strcmp(words[1], #name))                                                                a = calloc(N, sizeof *a), b = calloc(N, sizeof *b), name(__VA_ARGS__)
  CASE(swaps);
  CASE(reads, a, b);
  CASE(sums, a);
  CASE(writes);
  CASE(copies);
  CASE(calls);
  CASE(host_loop, 4 * count);
  CASE(scribbles, a);
  CASE(other_views);
  CASE(stacks);
  CASE(attributes, count);
  CASE(settings, a);
  CASE(large);
}
