// What a region with no `target data` around it moves and allocates.
//
// RUN: %cc -O2 --offload-arch=sm_90 -c %s -o %t.o -Rpass=ompforge 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %queue-cc %s -o %t
// DEFINE: %{count} = env OMPFORGE_SIM_STATS=1 %t
// RUN: %{count} inputs 2>&1 | FileCheck %s --check-prefix=INPUTS
// RUN: env OMPFORGE_NO_QUEUE=1 %{count} inputs 2>&1 | FileCheck %s --check-prefix=OFF
// RUN: %t aliases && %t large && %t shared
//
// Of two arrays of 40,000 bytes, 50 times over, one comes back. After 32 plain allocations the pool serves both.
// INPUTS: "allocations": 3{{[45]}}, "bytes_to_device": 4000{{...}}, "bytes_from_device": 2000000,
// OFF:    "allocations": 10{{[01]}}, "bytes_to_device": 4000{{...}}, "bytes_from_device": 4000000,

#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { N = 10000 };
static int a[N], b[N];

#define EXPECT(condition) if (!(condition)) exit(__LINE__)

__attribute__((noinline)) static void add(int *to, int *from) {
  // REMARK: the region at line [[#@LINE+1]] only reads 1 of its variables, so it copies none of those back [OF704]
#pragma omp target map(to[:N], from[:N])
  to[5] += from[5];
}

static void inputs(void) {
  // The clock keeps the arrays from staying on the device.
  for (b[5] = 1; b[5] <= 50; b[5]++)
    add(a, b), omp_get_wtime();
  EXPECT(a[5] == 1275);
}

#pragma omp declare target
__attribute__((noinline)) static void increment(int *cell) { ++*cell; }
#pragma omp end declare target

// Each array seems only to be read through the name that maps it.
static void aliases(void) {
  for (int round = 1; round <= 3; round++) {
    int *in = a, *same = a, *inner = a + 7, *before = b;
    a[5] = a[7] = b[9] = 1;
    add(a, a);
    EXPECT(a[5] == 2);
#pragma omp target map(in[:N])
    same[5] = in[5] + 1, inner[0] = in[7] + 1;
    EXPECT(a[5] == 3 && a[7] == 2);
    // It points in front of the section.
    int *section = b;
#pragma omp target map(section[8:2])
    before[9] = section[9] + 1;
    EXPECT(b[9] == 2);
    // So it does here, where the section would otherwise stay on the device.
    for (int again = 0; again < 2; again++)
#pragma omp target map(section[8 : N - 8])
      before[9] = section[9] + 1;
    EXPECT(b[9] == 4);
#pragma omp target map(in[:N])
    increment(&in[5]);
    EXPECT(a[5] == 4);
    // The pointer passes through memory.
    int **place = omp_target_alloc(8, 0);
#pragma omp target map(in[:N]) is_device_ptr(place)
    place[0] = in, place[round - 1 - (in[7] == 2) * (round - 1)][5]++;
    EXPECT(a[5] == 5);
    // Its device address is known before the region.
#pragma omp target data map(alloc : in[:N])
    {
      int *on_device = omp_get_mapped_ptr(in, 0);
#pragma omp target map(always, tofrom : in[:N]) is_device_ptr(on_device)
      on_device[5] = in[5] + 1;
    }
    EXPECT(a[5] == 6);
  }
}

// These go through pinned buffers, in pieces that do not divide them.
static void large(void) {
  for (long count = 9000001, round = 0; round < 5; round++, count /= 4) {
    long *values = malloc(count * sizeof *values);
    for (long i = 0; i < count; i++)
      values[i] = i + round;
#pragma omp target map(values[:count])
    values[0] = values[count - 1];
    EXPECT(values[0] == count - 1 + round);
#pragma omp target enter data map(to : values[:count])
    memset(values, 0, count * sizeof *values);
#pragma omp target exit data map(from : values[:count])
    for (long i = 1; i < count; i++)
      EXPECT(values[i] == i + round);
    free(values);
  }
}

// Two threads run these at the same time, and each may hold the last reference to what another has written.
static void shared(void) {
  for (int round = 0; round < 30; round++) {
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
#pragma omp target map(a)
      a[0]++;
    } else {
      int seen;
#pragma omp target map(a) map(from : seen)
      seen = a[1];
    }
  }
  EXPECT(a[0] == 30);
}

int main(int argc, char **argv) {
#define IF_ASKED(part) if (!strcmp(argv[1], #part)) part()
  IF_ASKED(inputs);
  IF_ASKED(aliases);
  IF_ASKED(large);
  IF_ASKED(shared);
}
