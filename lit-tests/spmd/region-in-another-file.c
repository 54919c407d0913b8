// The device link rewrites a kernel from clang's own form of it, and of a callee in another file.
//
// DEFINE: %{other} = %S/Inputs/row-functions.c
// RUN: %cc --offload-arch=gfx90a -O3 -Rpass=ompforge -Rpass-missed=ompforge %s %{other} -o %t 2>&1 | FileCheck %s
// RUN: %sim-run gfx90a %s %{other} %S/Inputs/inline-definition.c
// RUN: %sim-run sm_90 %s %{other} -foffload-lto -gline-tables-only
//
// A link without the plugin drops the twins, with all that only they need.
// RUN: %cc --offload-arch=gfx90a -O3 -c %s -o %t.main.o && %cc --offload-arch=gfx90a -O3 -c %{other} -o %t.other.o
// RUN: %stock-cc --offload-arch=gfx90a -O3 %t.main.o %t.other.o -o %t.stock 2>&1 | not grep warning
// RUN: not grep '\.twin' %t.stock

#include "../Inputs/expect.h"

enum { ROWS = 5, N = 20 };

#pragma omp begin declare target
void scale_row(int *row, int length), *address_of_scale_row(void), assembly(void);
int scan_row(int *row, int length);
#pragma omp end declare target

int main(int argc, char **argv) {
  int a[ROWS][N], totals[ROWS], rows = ROWS * argc, is_same = 0;
  for (int i = 0; i < ROWS * N; i++) a[i / N][i % N] = 1;

  // CHECK-DAG: each team is one warp{{.*}} [OF113]
#pragma omp target teams distribute
  for (int row = 0; row < rows; row++) scale_row(a[row], N);

  // CHECK-DAG: [OF133]
#pragma omp target teams distribute map(is_same)
  for (int row = 0; row < rows; row++) {
    totals[row] = scan_row(a[row], N);
    if (row == 0) is_same = address_of_scale_row() == scale_row;
  }
  EXPECT(is_same && totals[ROWS - 1] == 1 + 3 * N && a[1][1] == 7);

  // A near miss: the link cannot rewrite this one either, and it keeps its optimized body.
  // CHECK-DAG: [OF203]
#pragma omp target teams distribute
  for (int row = 0; row < rows; row++) assembly(), scale_row(a[row], N);
  EXPECT(a[1][1] == 21);
}
