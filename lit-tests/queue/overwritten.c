// An array that a kernel overwrites is not uploaded, from the first launch on. Anything less keeps its upload.
//
// RUN: %cc -O2 --offload-arch=sm_90 -c %s -o %t.o -Rpass=ompforge 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: %host-ir sm_90 %s | FileCheck %s --check-prefix=IR
// RUN: %queue-cc %s -o %t
// RUN: env OMPFORGE_SIM_STATS=1 %t spared 2>&1 | FileCheck %s --check-prefix=SPARED
// RUN: env OMPFORGE_SIM_STATS=1 OMPFORGE_NO_QUEUE=1 %t spared 2>&1 | FileCheck %s --check-prefix=OFF
// RUN: %t kept
//
// SPARED: "bytes_to_device": {{[0-9]?[0-9]?[0-9]}},
// OFF:    "bytes_to_device": 9{{[0-9][0-9][0-9][0-9]}},
// IR:     c"{{[0-9]}}P{{.*}}R{{.*}}N4cB{{.*}}0i{{.*}}SE\00"

#include "../Inputs/expect.h"
#include <string.h>

enum { ROWS = 24, COLUMNS = 50, N = ROWS * COLUMNS, OLD = -7 };
static int cells[N + 2];

#define LOOP _Pragma("omp target teams distribute parallel for map(a[:N])") for (int i = 0; i < n; i++)
#define NEST _Pragma("omp target teams distribute parallel for collapse(2) map(a[:N])")
#define KERNEL(name) __attribute__((noinline)) static void name(int *a, int n, int m, int step)

KERNEL(plain) {
  // REMARK: the region at line [[#@LINE+1]] overwrites 1 of its arrays, and uploads none whose section its loops fill [OF707]
#pragma omp target teams distribute parallel for map(a[:N])
  for (int i = 0; i < n; i++) a[i * step] = i;
}

KERNEL(backwards) { LOOP a[n - 1 - i] = n - 1 - i; }

KERNEL(either) {
  LOOP if (i % 3) a[i] = i;
  else for (int k = a[i] = 0; k < i; k++) a[i]++;
}

KERNEL(collapsed) {
  NEST for (int j = 0; j < m; j++) for (int i = 0; i < n; i++) a[i * step + j] = i * step + j;
}

KERNEL(rows) { LOOP for (int j = 1; j <= m; j++) a[i * step + j - 1] = i * step + j - 1; }

KERNEL(teams) {
#pragma omp target teams distribute map(a[:N])
  for (long i = 0; i < n; i++)
#pragma omp parallel for
    for (unsigned j = 0; j < m; j++) a[i * step + j] = i * step + j;
}

KERNEL(guarded) { LOOP if (m > step) a[i] = i; }

KERNEL(structures) {
  struct pair { int first, second; };
  LOOP {
    struct pair next = {2 * i, 2 * i + 1};
    ((struct pair *)a)[i] = next;
  }
}

KERNEL(pairs) { LOOP a[2 * i + step] = 2 * i + step, a[2 * i] = 2 * i; }

KERNEL(shifted) {
#pragma omp target teams distribute parallel for map(a[m : N - m])
  for (int i = step; i < n; i++) a[i] = i;
}

KERNEL(sometimes) { LOOP if (i != m) a[i] = i; }
KERNEL(adding) { LOOP a[i] += i - OLD; }
KERNEL(late) { LOOP { int old = i % 2 ? (a[i] = OLD) : a[i]; a[i] = old + i - OLD; } }
KERNEL(wrapping) { LOOP a[(unsigned char)i] = (unsigned char)i; }
KERNEL(halves) { LOOP ((short *)a)[2 * i] = i; }

KERNEL(breaking) {
  LOOP for (int j = 0; j < m; j++) {
    a[i * m + j] = i * m + j;
    if (j == step) break;
  }
}

// The other pointer has no map of its own.
KERNEL(aliased) {
  int *other = a + m;
  LOOP a[i] = other[i - m] + i - OLD;
}

// So it is here, where it lies in front of the section.
KERNEL(beside) {
  int *other = a;
#pragma omp target teams distribute parallel for map(a[m : N - m])
  for (int i = m; i < n; i++) a[i] = other[i] + i - OLD;
}

// The second round finds the kernel known.
#define CHECK(call, value)                                                                                             \
  for (int round = 0; round < 2; round++) {                                                                            \
    for (int i = 0; i < N; i++) cells[i] = OLD;                                                                        \
    call;                                                                                                              \
    for (int i = 0; i < N; i++) EXPECT(cells[i] == (value));                                                           \
  }

static void spared(void) {
  CHECK(plain(cells, N, 0, 1), i);
  CHECK(backwards(cells, N, 0, 0), i);
  CHECK(either(cells, N, 0, 0), i);
  CHECK(collapsed(cells, ROWS, COLUMNS, COLUMNS), i);
  CHECK(rows(cells, ROWS, COLUMNS, COLUMNS), i);
  CHECK(teams(cells, ROWS, COLUMNS, COLUMNS), i);
  CHECK(guarded(cells, N, 2, 1), i);
  CHECK(structures(cells, N / 2, 0, 0), i);
  CHECK(pairs(cells, N / 2, 0, 1), i);
  CHECK(shifted(cells, N, 9, 9), i < 9 ? OLD : i);
}

static void kept(void) {
  CHECK(plain(cells, N - 1, 0, 1), i < N - 1 ? i : OLD);
  CHECK(plain(cells, N / 2, 0, 2), i % 2 ? OLD : i / 2);
  CHECK(plain(cells, -N, 0, -1), OLD);
  CHECK(collapsed(cells, ROWS, COLUMNS - 1, COLUMNS), i % COLUMNS < COLUMNS - 1 ? i : OLD);
  CHECK(collapsed(cells, -ROWS, -COLUMNS, COLUMNS), OLD);
  CHECK(rows(cells, ROWS, COLUMNS - 1, COLUMNS), i % COLUMNS < COLUMNS - 1 ? i : OLD);
  CHECK(teams(cells, ROWS - 1, COLUMNS, COLUMNS), i < N - COLUMNS ? i : OLD);
  CHECK(guarded(cells, N, 1, 1), OLD);
  CHECK(pairs(cells, N / 2, 0, 0), i % 2 ? OLD : i);
  CHECK(shifted(cells, N, 9, 10), i < 10 ? OLD : i);
  CHECK(sometimes(cells, N, 77, 0), i == 77 ? OLD : i);
  CHECK(adding(cells, N, 0, 0), i);
  CHECK(late(cells, N, 0, 0), i);
  CHECK(wrapping(cells, N, 0, 0), i < 256 ? i : OLD);
  CHECK(halves(cells, N, 0, 0), OLD & ~0xffff | i);
  CHECK(breaking(cells, ROWS, COLUMNS, 40), i % COLUMNS <= 40 ? i : OLD);
  CHECK(aliased(cells, N, 5, 0), i);
  CHECK(beside(cells, N, 5, 0), i < 5 ? OLD : i);
}

int main(int argc, char **argv) { strcmp(argv[1], "kept") ? spared() : kept(); }
