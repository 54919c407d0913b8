// Many short inner loops run with a warp for each team, if the program cannot tell.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-loops | FileCheck %s -DWARP=32 -DSYNC=nvvm.bar.warp.sync
// RUN: %raw-ir gfx90a %s | %opt -passes=omp-loops -S | FileCheck %s -DWARP=64 -DSYNC=amdgcn.wave.barrier
// RUN: %raw-ir gfx1100 %s | %opt -passes=omp-loops -S | FileCheck %s -DWARP=32 -DSYNC=amdgcn.wave.barrier
// RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF113
// RUN: env OMP_NUM_TEAMS=5 %sim-run gfx90a %s
// RUN: %sim-run sm_90 %s

#include "../Inputs/expect.h"

enum { ROWS = 1027 };
int sums[ROWS];

// CHECK-LABEL: define {{.*}}_free_teams_l
// CHECK:       icmp ult i64 %{{.*}}, 1023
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

// The named number of teams fills the first few blocks.
// CHECK-LABEL: define {{.*}}_named_geometry_l
// CHECK:       icmp ule i32 1024, %
// CHECK:       call void @llvm.[[SYNC]](
void named_geometry(int teams, int threads) {
  static int by_thread[ROWS][48];
  // REMARK: warp-teams.c:[[@LINE+1]]:{{.*}} [OF113]
#pragma omp target teams distribute num_teams(teams) dist_schedule(static, 1) map(from : by_thread)
  for (int row = 0; row < ROWS; row++) {
#pragma omp parallel for num_threads(threads)
    for (int slot = 0; slot < 48; slot++) by_thread[row][slot] = 0;
    // A race, unless iterations `threads` apart go to one thread.
#pragma omp parallel for num_threads(threads) schedule(static, 1)
    for (int column = 0; column < 96; column++) by_thread[row][column % threads] += column;
  }
  for (int row = 0; row < ROWS; row++) {
    int sum = 0;
    for (int slot = 0; slot < 48; slot++) sum += by_thread[row][slot];
    EXPECT(sum == 96 * 95 / 2);
  }
}

// These count their threads without asking the runtime.
#define EACH_ROW PRAGMA(omp target teams distribute num_teams(ROWS)) for (int row = 0; row < ROWS; row++)
#define EXPECT_ALL(value) for (int row = 0; row < ROWS; row++) EXPECT(sums[row] == (value))

// CHECK-LABEL: define {{.*}}_by_reduction_l
// CHECK-NOT:   call void @llvm.[[SYNC]](
void by_reduction(void) {
  EACH_ROW {
    int count = 0;
#pragma omp parallel num_threads(64) reduction(+ : count)
    {
      count = 1;
#pragma omp for nowait
      for (int i = 0; i < 3; i++) count++;
    }
    sums[row] = count;
  }
  EXPECT_ALL(67);
}

void by_assignment(void) {
  EACH_ROW {
    int count = 0;
#pragma omp parallel for num_threads(64) reduction(+ : count)
    for (int i = 0; i < 64; i++) count = 1;
    sums[row] = count;
  }
  EXPECT_ALL(64);
}

void by_partial_sum(void) {
  EACH_ROW {
    int count = 0;
#pragma omp parallel for num_threads(64) schedule(static, 1) reduction(+ : count)
    for (int i = 0; i < 64; i++)
      if (count++, i == 63) sums[row] = count;
  }
  EXPECT_ALL(1);
}

void by_atomic(void) {
  EACH_ROW {
    sums[row] = 0;
#pragma omp parallel num_threads(64)
    {
#pragma omp for nowait
      for (int i = 0; i < 3; i++) {}
#pragma omp atomic
      sums[row]++;
    }
  }
  EXPECT_ALL(64);
}

void by_carried_value(void) {
  EACH_ROW {
    int rounds = 0;
#pragma omp parallel for num_threads(64) schedule(static, 1) firstprivate(rounds)
    for (int i = 0; i < 128; i++)
      if (rounds++, i == 127) sums[row] = rounds;
  }
  EXPECT_ALL(2);
}

int main(void) {
  // The second launch is too short and takes another version of the kernel.
  free_teams(ROWS, 5);
  free_teams(9, 300);
  for (int row = 0; row < ROWS; row++) EXPECT(sums[row] == 5 * row + 10 + (row < 9) * (300 * row + 44850));
  named_geometry(1025, 32), named_geometry(1025, 48), named_geometry(4, 32);
  by_reduction(), by_assignment(), by_partial_sum(), by_atomic(), by_carried_value();
}
