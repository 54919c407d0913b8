// A collapsed loop carries its indices along and does not divide.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-loops | FileCheck %s
// RUN: %raw-ir gfx90a %s | %opt-twice -passes=omp-loops | FileCheck %s
// RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF111
// RUN: %sim-run sm_90,gfx1100 %s

#include "../Inputs/expect.h"

enum { N = 4096 };
int cell[N];

// CHECK-LABEL: define {{.*}}_box_l
// CHECK:       {{^}}omp.inner.for.body.i{{[0-9]+}}:
// CHECK-NOT:   {{[su](div|rem) i|@ompforge_divide}}
// CHECK:       br label %omp.inner.for.cond
void box(int planes, int rows, int columns) {
  // REMARK: collapse.c:[[@LINE+1]]:{{.*}} divisions of the loop counter moved out of the loop [OF111]
#pragma omp target teams distribute parallel for collapse(3) num_teams(2) thread_limit(33)
  for (int z = 0; z < planes; z++)
    for (int y = 0; y < rows; y++)
      for (int x = 0; x < columns; x++) cell[(z * rows + y) * columns + x] += z << 20 | y << 10 | x;
}

void steps(long rows, unsigned columns) {
  // REMARK: collapse.c:[[@LINE+1]]:{{.*}} [OF111]
#pragma omp target teams distribute parallel for collapse(2) num_teams(3) thread_limit(7)
  for (long y = rows - 1; y >= 0; y -= 2)
    for (unsigned x = 1; x < columns; x += 3) cell[y * columns + x]++;
}

// This divisor changes from one iteration to the next.
// CHECK-LABEL: define {{.*}}_varying_divisor_l
// CHECK:       sdiv i32 %.omp.iv
void varying_divisor(int n) {
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(32)
  for (int i = 0; i < n; i++) cell[i] = i / cell[i];
}

void negative_divisor(int n, int divisor) {
  // REMARK: collapse.c:[[@LINE+1]]:{{.*}} [OF111]
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(32)
  for (int i = 0; i < n; i++) cell[i] = divisor ? i / divisor * 100 + i % divisor : -1;
}

int main(void) {
  const int shapes[][3] = {{5, 7, 11}, {1, 1, 300}, {300, 1, 1}, {3, 66, 2}, {2, 3, 66}, {4, 0, 4}};
  for (int shape = 0; shape < 6; shape++) {
    int planes = shapes[shape][0], rows = shapes[shape][1], columns = shapes[shape][2];
    box(planes, rows, columns);
    for (int i = 0; i < planes * rows * columns; i++)
      cell[i] -= i / columns / rows << 20 | i / columns % rows << 10 | i % columns;
    for (int i = 0; i < N; i++) EXPECT(cell[i] == 0);
  }

  steps(31, 29);
  for (int i = 0; i < N; i++) EXPECT(cell[i] == (i < 31 * 29 && i / 29 % 2 == 0 && i % 29 % 3 == 1));

  for (int i = 0; i < 500; i++) cell[i] = 1 + i % 5;
  varying_divisor(500);
  for (int i = 0; i < 500; i++) EXPECT(cell[i] == i / (1 + i % 5));

  for (int d = -7; d <= 7; d += 7) {
    negative_divisor(500, d);
    for (int i = 0; i < 500; i++) EXPECT(cell[i] == (d ? i / d * 100 + i % d : -1));
  }
}
