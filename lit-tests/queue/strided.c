// A `target update` of a section with gaps moves its elements and no others.
//
// RUN: %host-ir sm_90 %s | FileCheck %s --check-prefix=IR
// RUN: %host-ir sm_90 %s -DWHOLE | FileCheck %s --check-prefix=WHOLE
// RUN: %sim-run sm_90,gfx90a %s
// RUN: %sim-run sm_90 %s -O0 -g
// RUN: cp %s %t.cpp && %sim-run sm_90 %t.cpp -I%S
//
// IR:        call i64 @ompforge_{{.*}}_dimension(
// IR:        call void @ompforge_{{.*}}_update(
// WHOLE-NOT: _dimension(
// WHOLE:     call void @__tgt_target_data_update_mapper(

#include "../Inputs/expect.h"

enum { PLANES = 5, ROWS = 7, COLUMNS = 9, N = PLANES * ROWS * COLUMNS };
static struct {
  int before, box[PLANES][ROWS][COLUMNS];
} all;
static int box[PLANES][ROWS][COLUMNS], line[N];

#define AMONG(index, first, count, step) (index >= first && (index - first) % step == 0 && (index - first) / step < count)

// The host holds ones and the device twos, and then they trade the section's elements.
#define TRADE(array, is_moved, ...)                                                                                    \
  for (int is_upload = 0; is_upload < 2; is_upload++) {                                                                \
    int *flat = (int *)array;                                                                                          \
    for (int i = 0; i < N; i++) flat[i] = 2;                                                                           \
    PRAGMA(omp target update to(flat[:N]))                                                                             \
    for (int i = 0; i < N; i++) flat[i] = 1;                                                                           \
    if (is_upload) {                                                                                                   \
      PRAGMA(omp target update to __VA_ARGS__)                                                                         \
      PRAGMA(omp taskwait)                                                                                             \
      PRAGMA(omp target update from(flat[:N]))                                                                         \
    } else {                                                                                                           \
      PRAGMA(omp target update from __VA_ARGS__)                                                                       \
      PRAGMA(omp taskwait)                                                                                             \
    }                                                                                                                  \
    for (int i = 0; i < N; i++) {                                                                                      \
      int p = i / ROWS / COLUMNS, r = i / COLUMNS % ROWS, c = i % COLUMNS;                                             \
      EXPECT(flat[i] == 1 + (!!(is_moved) != is_upload));                                                              \
    }                                                                                                                  \
  }

int main(int argc, char **argv) {
  int two = argc + 1, none = argc - 1;
#pragma omp target enter data map(alloc : box, line, all)
  TRADE(box, AMONG(p, 1, 2, 1), (box[1:2][:][0:COLUMNS]));
#ifndef WHOLE
  TRADE(box, c == 4, (box[0:PLANES][:][4:1]));
  TRADE(box, AMONG(p, 1, 3, 1) && AMONG(r, 2, 3, 1), (box[1:3][2:3][:]));
  TRADE(box, AMONG(p, 1, 2, 2) && AMONG(r, 1, 2, 3) && AMONG(c, 2, 4, 2), (box[1:2:2][1:2:3][2:4:2]));
  TRADE(box, AMONG(p, 2, 2, 2) && r == 3 && AMONG(c, 1, 2, 1), (box[two:two:two][3][1:two]));
  TRADE(box, p == 3 && AMONG(r, 1, 3, 2) && AMONG(c, 2, 3, 1), (box[3][1:3:2][2:3]));
  TRADE(box, 0, (box[1:2][1:none][2:3]));
  TRADE(box, AMONG(p, 0, 2, 4) && r == 6 && c < 2, (box[0:2:4][6:1][0:2]) nowait);
  TRADE(box, p < 2 && r == 5 && c > 6, (all.box[1:3][1:1][0:2], line[3:4], box[0:2][5:1][7:2]));
  TRADE(all.box, AMONG(p, 1, 2, 2) && r < 2 && c == 8, (all.box[1:2:2][0:2][8:1]));
  TRADE(box, AMONG(p, 1, 2, 1) && c == 2, (box[1:two][:][two:1]));
  TRADE(box, p == 4 && r == 6 && AMONG(c, 2, 4, 2), (box[4:1][6][two : : 2]));
  TRADE(box, AMONG(p, 1, 2, 3), (box[1:2:3]));
  TRADE(line, AMONG(i, 2, 100, 3), (line[2:100:3]));
  int *pointer = line, rows = ROWS + none, columns = COLUMNS + none;
  TRADE(line, AMONG(i, 5, 9, 2), (pointer[5:9:two]));
  struct { int *cells; } holder = {line};
  TRADE(line, AMONG(i, 1, 3, 4), (holder.cells[1:3:4]));
  TRADE(box, AMONG(p, 1, 2, 2) && r < 2, (box[1:2:2][0:two][none:columns]));
  // The lengths of a variable-length array are those that it was declared with.
  typedef int Plane[rows][columns];
  Plane *varying = (Plane *)line;
  rows = columns = 1;
#pragma omp parallel num_threads(1)
  TRADE(line, p == 1 && r > 4 && c == 3, (varying[1:1][5:][3]));
#endif
}
