// The index that steps through memory runs fastest, whichever loop of a collapse it belongs to.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-loops | FileCheck %s
// RUN: %remarks gfx90a %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF115
// RUN: %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"
#include <string.h>

#define LOOP(...) PRAGMA(omp target teams distribute parallel for thread_limit(5) __VA_ARGS__)
enum { N = 1024 };
int cell[N], other[N];

// CHECK-LABEL: define {{.*}}_by_columns_l
// CHECK:       {{^}}omp.inner.for.cond.i{{[0-9]+}}:
// CHECK:       select i1 [[SWAPS:%[0-9]+]], i64 [[LOW:%[0-9]+]], i64 [[HIGH:%[0-9]+]]
// CHECK-NEXT:  select i1 [[SWAPS]], i64 [[HIGH]], i64 [[LOW]]
void by_columns(int rows, int columns) {
  int last = -1;
  // REMARK: interchange.c:[[@LINE+1]]:{{.*}} neighbouring threads touch neighbouring elements [OF115]
  LOOP(collapse(2) num_teams(3) lastprivate(last) map(tofrom : last))
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) last = cell[i + j * rows] += 1 + (i << 8 | j);
  for (int n = 0; n < N; n++) EXPECT(cell[n] == (n < rows * columns ? 1 + (n % rows << 8 | n / rows) : 0));
  EXPECT(last == cell[rows * columns - 1]);
}

void reversed(int ni, int nj, long nk) {
  // REMARK: interchange.c:[[@LINE+1]]:{{.*}} [OF115]
  LOOP(collapse(3) num_teams(2))
  for (int i = 0; i < ni; i++)
    for (int j = nj - 1; j >= 0; j--)
      for (long k = 0; k < nk; k++) cell[(k * nj + j) * ni + i] += i << 16 | j << 8 | k;
  for (int n = 0; n < ni * nj * nk; n++) EXPECT(cell[n] == (n % ni << 16 | n / ni % nj << 8 | n / ni / nj));
}

void middle_index(void) {
  int box[3][10][9] = {0};
  // REMARK: interchange.c:[[@LINE+1]]:{{.*}} [OF115]
  LOOP(collapse(3) num_teams(2))
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 9; j++)
      for (int k = 0; k < 10; k++) box[i][k][j] += (i * 10 + k) * 9 + j;
  for (int n = 0; n < 270; n++) EXPECT(box[n / 90][n / 9 % 10][n % 9] == n);
}

// The counter has uses of its own, and the last row may be short.
void divided_by_hand(int count, int columns) {
  // REMARK: interchange.c:[[@LINE+1]]:{{.*}} [OF115]
  LOOP(num_teams(4))
  for (int n = 0; n < count; n++) cell[n / columns + n % columns * 32] += n + 1;
  for (int n = 0; n < count; n++) EXPECT(cell[n / columns + n % columns * 32] == n + 1);
}

void short_last_plane(int count, int rows, int columns) {
  // REMARK: interchange.c:[[@LINE+1]]:{{.*}} [OF115]
  LOOP(num_teams(4))
  for (int n = 0; n < count; n++) {
    int rest = n % (rows * columns);
    cell[n / (rows * columns) * 64 + rest % columns * 16 + rest / columns]++;
  }
  for (int n = 0; n < 3 * rows * columns; n++)
    EXPECT(cell[n / (rows * columns) * 64 + n % columns * 16 + n / columns % rows] == (n < count));
}

// With one thread in all, each iteration sees what the ones before it wrote.
void in_order(int teams) {
  // REMARK: interchange.c:[[@LINE+1]]:{{.*}} [OF115]
  LOOP(collapse(2) num_teams(teams) num_threads(1))
  for (int i = 0; i < 16; i++)
    for (int j = 0; j < 4; j++) cell[i + j * 16] = other[0]++;
  for (int n = 0; n < 64; n++) EXPECT(cell[n] == n % 16 * 4 + n / 16);
}

// CHECK-LABEL: define {{.*}}_transpose_l
void transpose(int side) {
  LOOP(collapse(2))
  for (int i = 0; i < side; i++)
    for (int j = 0; j < side; j++) cell[i + j * side] = other[i * side + j];
}

void asks_for_its_thread(int side) {
  LOOP(collapse(2))
  for (int i = 0; i < side; i++)
    for (int j = 0; j < side; j++) cell[i + j * side] = omp_get_thread_num();
}

void dealt_as_written(int side) {
  LOOP(collapse(2) dist_schedule(static, 4))
  for (int i = 0; i < side; i++)
    for (int j = 0; j < side; j++) cell[i + j * side] = 0;
}

// A thread that assigns counts on meeting its iterations in increasing order.
void last_match(int side) {
  int last = -1;
  LOOP(collapse(2) num_teams(2) reduction(max : last))
  for (int i = 0; i < side; i++)
    for (int j = 0; j < side; j++)
      if (cell[i + j * side]) last = i * side + j;
  EXPECT(last == side * side - side);
}

#define AFRESH(call) memset(cell, 0, sizeof cell), call

int main(void) {
  AFRESH(by_columns(7, 13)), AFRESH(by_columns(1, 9)), AFRESH(by_columns(31, 1));
  AFRESH(reversed(3, 5, 7)), AFRESH(reversed(8, 1, 2)), middle_index();
  AFRESH(divided_by_hand(60, 6)), AFRESH(divided_by_hand(61, 6)), AFRESH(divided_by_hand(5, 9));
  AFRESH(short_last_plane(45, 5, 3)), AFRESH(short_last_plane(37, 5, 3)), in_order(1);
  AFRESH(cell[9] = cell[94] = 1), last_match(10);
}
