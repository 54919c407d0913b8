// In a team of one warp, a loop that fills an array is unrolled four times. Other loops are left to LLVM.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-loops | FileCheck %s --implicit-check-not=ompforge.fills
// RUN: %sim-run sm_90 %s

#include "../Inputs/expect.h"

enum { ROWS = 1024, COLUMNS = 170 };
int in[COLUMNS], out[ROWS];

// CHECK-LABEL: define {{.*}}_through_array_l
// CHECK:       br label %omp.inner.for.cond{{.*}}, !llvm.loop [[FOUR:![0-9]+]]
// CHECK-NOT:   br label %omp.inner.for.cond{{.*}}, !llvm.loop
// CHECK:       [[FOUR]] = distinct !{[[FOUR]], [[COUNT:![0-9]+]]}
// CHECK:       [[COUNT]] = !{!"llvm.loop.unroll.count", i32 4}
void through_array(int rows, int columns) {
#pragma omp target teams distribute
  for (int row = 0; row < rows; row++) {
    int line[COLUMNS], sum = 0;
#pragma omp parallel for
    for (int column = 0; column < columns; column++) line[column] = in[column] + row;
#pragma omp parallel for reduction(+ : sum)
    for (int column = 0; column < columns; column++) sum += line[columns - 1 - column];
    out[row] = sum;
  }
}

int main(void) {
  for (int column = 0; column < COLUMNS; column++) in[column] = 1;
  through_array(ROWS, COLUMNS);
  for (int row = 0; row < ROWS; row++) EXPECT(out[row] == COLUMNS * (row + 1));
}
