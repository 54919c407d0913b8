// Many short inner loops run with a warp for each team, if the program leaves the teams to us.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-loops | FileCheck %s -DWARP=32 -DSYNC=nvvm.bar.warp.sync
// RUN: %raw-ir gfx90a %s | %opt -passes=omp-loops -S | FileCheck %s -DWARP=64 -DSYNC=amdgcn.wave.barrier
// RUN: %raw-ir gfx1100 %s | %opt -passes=omp-loops -S | FileCheck %s -DWARP=32 -DSYNC=amdgcn.wave.barrier
// RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF113
// RUN: env OMP_NUM_TEAMS=5 %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"

enum { ROWS = 8195 };
int sums[ROWS];

// CHECK-LABEL: define {{.*}}_free_teams_l
// CHECK:       icmp ult i64 %{{.*}}, 8192
// CHECK:       udiv i32 %{{.*}}, [[WARP]]
// CHECK:       call void @llvm.[[SYNC]](
void free_teams(int rows, int columns) {
  // REMARK: warp-teams.c:[[@LINE+1]]:{{.*}} each team is one warp, {{.*}} [OF113]
#pragma omp target teams distribute
  for (int row = 0; row < rows; row++) {
    int sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int column = 0; column < columns; column++) sum += row + column;
    sums[row] += sum;
  }
}

// CHECK-LABEL: define {{.*}}_named_teams_l
// CHECK-NOT:   call void @llvm.[[SYNC]](
void named_teams(int rows, int columns) {
  // REMARK: warp-teams.c:[[@LINE+1]]:{{.*}} [OF100]
#pragma omp target teams distribute num_teams(4)
  for (int row = 0; row < rows; row++) {
#pragma omp parallel for
    for (int column = 0; column < columns; column++) sums[row * columns + column] = 0;
  }
}

void named_width(int rows, int columns) {
  // REMARK: warp-teams.c:[[@LINE+1]]:{{.*}} [OF100]
#pragma omp target teams distribute
  for (int row = 0; row < rows; row++) {
#pragma omp parallel for num_threads(100)
    for (int column = 0; column < columns; column++) sums[row * columns + column] = 0;
  }
}

int main(void) {
  // The second launch is too short and takes the kernel's general version.
  free_teams(ROWS, 5);
  free_teams(9, 300);
  for (int row = 0; row < ROWS; row++) EXPECT(sums[row] == 5 * row + 10 + (row < 9) * (300 * row + 44850));
}
