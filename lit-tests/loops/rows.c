// The lanes of a warp share a long inner `simd` or `loop` that only reduces.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=ompforge | FileCheck %s --implicit-check-not=ompforge_lanes
// RUN: %remarks gfx90a %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF152
// RUN: %sim-run-rewritten 12 sm_90,gfx90a %s
// RUN: env OMP_TEAMS_THREAD_LIMIT=40 %sim-run sm_90 %s

#include "../Inputs/expect.h"

#define ROWS(...) PRAGMA(omp target teams distribute parallel for __VA_ARGS__) for (int r = 0; r < rows; r++)
#define ROW(...) PRAGMA(omp __VA_ARGS__) for (int c = 0; c < columns; c++)
enum { R = 21, C = 150 };
static double a[R * C], out[R];

// CHECK-LABEL: define {{.*}}_in_simd_l
// CHECK:       call i32 @llvm.nvvm.shfl.sync.down.i32
void in_simd(int rows, int columns) {
  ROWS(map(a, out)) {
    double sum = 1;
    // REMARK-DAG: rows.c:[[#@LINE+1]]:{{.*}} the lanes of a warp share this loop and its reduction, when it is long [OF152]
    ROW(simd reduction(+ : sum)) sum += a[r * columns + c];
    out[r] += sum;
  }
}

void in_loop(int rows, int columns) {
#pragma omp target teams map(a, out)
#pragma omp loop
  for (int r = 0; r < rows; r++) {
    double sum = 1;
    // REMARK-DAG: rows.c:[[#@LINE+1]]:{{.*}} [OF152]
    ROW(loop reduction(+ : sum)) sum += a[r * columns + c];
    out[r] += sum;
  }
}

void in_nested_region(int rows, int columns) {
  ROWS(map(a, out)) {
    double sum = 1;
    // REMARK-DAG: rows.c:[[#@LINE+1]]:{{.*}} [OF152]
    ROW(parallel for reduction(+ : sum)) sum += a[r * columns + c];
    out[r] += sum;
  }
}

// Only one lane counts what an iteration adds to the outer reduction, and overwrites the flag that all have read.
long some_rows(int rows, int columns) {
  long count = 0;
  ROWS(map(a, out) reduction(+ : count)) {
    count += 1000;
    int large = 0;
    if (out[r] > 0) {
      // REMARK-DAG: rows.c:[[#@LINE+1]]:{{.*}} [OF152]
      ROW(simd reduction(+ : large)) if (a[r * columns + c] > 4) large++;
    }
    out[r] = !out[r], count += large;
  }
  return count;
}

// Near misses. Every lane would store.
void stores_first(int rows, int columns) {
  ROWS(map(a, out)) {
    double sum = 0;
    out[r] += 1;
    ROW(simd reduction(+ : sum)) sum += a[r * columns + c];
    out[r] += sum;
  }
}

// Nothing allows another order.
void in_order(int rows, int columns) {
  ROWS(map(a, out)) {
    double sum = 0;
    for (int c = 0; c < columns; c++) sum += a[r * columns + c];
    out[r] += sum + 1;
  }
}

void in_safe_order(int rows, int columns) {
  ROWS(map(a, out)) {
    double sum = 0;
    ROW(simd safelen(4)) sum += a[r * columns + c];
    out[r] += sum + 1;
  }
}

void reduced_in_safe_order(int rows, int columns) {
  ROWS(map(a, out)) {
    double sum = 1;
    ROW(simd safelen(4) reduction(+ : sum)) sum += a[r * columns + c];
    out[r] += sum;
  }
}

// The second round needs the total of the first in every lane.
void twice(int rows, int columns, int rounds) {
  ROWS(map(a, out)) {
    double total = 0;
    for (int round = 0; round < rounds; round++) {
      double sum = 0;
      ROW(simd reduction(+ : sum)) sum += a[r * columns + c] + (total < 0);
      total += sum;
    }
    out[r] += total / rounds + 1;
  }
}

void keeps_last(int rows, int columns) {
  double sum;
  ROWS(map(a, out) lastprivate(sum) map(from : sum)) {
    sum = 1;
    ROW(simd reduction(+ : sum)) sum += a[r * columns + c];
    out[r] += sum;
  }
  EXPECT(sum == out[rows - 1]);
}

// The counter is no reduction's variable.
void counts_along(int rows, int columns) {
  ROWS(map(a, out)) {
    double sum = 0;
    int at = r * columns;
#pragma omp simd reduction(+ : sum)
    for (int c = 0; c < columns; c++) sum += a[at++] + 0 * a[r * columns + c];
    out[r] += sum + 1;
  }
}

// Neighbouring threads read neighbouring elements as it is.
void down_columns(int rows, int columns) {
  ROWS(map(a, out)) {
    double sum = 0;
    ROW(simd reduction(+ : sum)) sum += a[c * rows + r];
    out[r] = sum;
  }
}

static void expect_sums(int columns) {
  for (int r = 0; r < R; r++) {
    double sum = 1;
    for (int c = 0; c < columns; c++) sum += a[r * columns + c];
    EXPECT(out[r] == sum), out[r] = 0;
  }
}

int main(void) {
  for (int i = 0; i < R * C; i++) a[i] = i % 7;
  void (*const forms[])(int, int) = {in_simd, in_loop, in_nested_region, stores_first, in_order, in_safe_order,
                                     keeps_last, counts_along, reduced_in_safe_order};
  for (int columns = 0; columns <= C; columns += 75)
    for (int form = 0; form < 9; form++) forms[form](R, columns), expect_sums(columns);
  twice(R, C, 2), expect_sums(C);

  long count = 1000 * R;
  for (int i = 0; i < R * C; i++) out[i / C] = i / C % 2, count += out[i / C] && a[i] > 4;
  EXPECT(some_rows(R, C) == count);
  down_columns(7, 2 * C);
  EXPECT(out[3] == 6 * C);
}
