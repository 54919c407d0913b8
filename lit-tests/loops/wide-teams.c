// Few teams get more threads, if the program cannot count them and a thread needs few registers.
//
// RUN: %raw-ir gfx90a %s | %opt-twice -passes=omp-loops | FileCheck %s --check-prefix=DEVICE
// RUN: %ompforge sim clang -fopenmp --offload-arch=sm_90 -O3 %s -o %t
// RUN: env OMPFORGE_SIM_TRACE=1 %t 2>&1 | FileCheck %s
// RUN: env OMPFORGE_SIM_TRACE=1 OMP_TEAMS_THREAD_LIMIT=100 %t 2>&1 | FileCheck %s --check-prefix=LIMITED

#include "../Inputs/expect.h"

enum { N = 3000 };
int sums[300];

// DEVICE:  @ompforge_launch_3_104_256_1024_{{.*}}_rows_l
// CHECK:   _rows_l{{.*}}: 2 blocks of 1024 threads
// CHECK:   _rows_l{{.*}}: 2 blocks of 1024 threads
// CHECK:   _rows_l{{.*}}: 140 blocks of 512 threads
// CHECK:   _rows_l{{.*}}: 300 blocks of 256 threads
// LIMITED: _rows_l{{.*}}: 2 blocks of 100 threads
void rows(int count, int columns, int threads) {
#pragma omp target teams distribute
  for (int row = 0; row < count; row++) {
    int sum = row;
#pragma omp parallel for reduction(+ : sum) num_threads(threads)
    for (int column = 0; column < columns; column++) sum += column;
    sums[row] = sum;
  }
  for (int row = 0; row < count; row++) EXPECT(sums[row] == row + columns * (columns - 1) / 2);
}

// CHECK: _no_teams_l{{.*}}: 1 blocks of 1024 threads
void no_teams(int n) {
  int sum = 0;
#pragma omp target parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++) sum++;
  EXPECT(sum == n);
}

// DEVICE-NOT: @ompforge_launch_3_{{.*}}_counted_l
// CHECK:      _counted_l{{.*}}: 1 blocks of 128 threads
void counted(void) {
  int threads = 0;
#pragma omp target parallel reduction(+ : threads)
  threads++;
  EXPECT(threads > 0);
}

// CHECK: _heavy_l{{.*}}: 1 blocks of 128 threads
void heavy(int n) {
#pragma omp target parallel for
  for (int i = 0; i < n; i++)
    for (int step = 0; step < n; step++) sums[i] += step;
}

int main(void) {
  rows(2, N, 1000), rows(2, N, 7), rows(140, 3, 40), rows(300, 3, 1);
  no_teams(N), counted(), heavy(5);
}
