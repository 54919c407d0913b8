// A launch follows the number of processors of the card that it runs on, or else of its architecture's usual one.
//
// RUN: %ompforge sim clang -fopenmp --offload-arch=sm_80 -O3 %s -o %t
// RUN: env OMPFORGE_SIM_TRACE=1 OMPFORGE_SIM_PROCESSORS=3 %t 2>&1 | FileCheck %s --check-prefix=SMALL
// RUN: env OMPFORGE_SIM_TRACE=1 %t 2>&1 | FileCheck %s -D#PROCESSORS=108
// RUN: %ompforge sim clang -fopenmp --offload-arch=gfx942 -O3 %s -o %t
// RUN: env OMPFORGE_SIM_TRACE=1 %t 2>&1 | FileCheck %s -D#PROCESSORS=304

#include "../Inputs/expect.h"

enum { N = 40960 };
int cell[N];

// CHECK: _long_body_l{{.*}}: [[#PROCESSORS]] blocks
// SMALL: _long_body_l{{.*}}: 13 blocks
void long_body(int n, int steps) {
#pragma omp target teams distribute parallel for map(cell[:n])
  for (int i = 0; i < n; i++)
    for (int step = 0; step < steps; step++) cell[i] += step;
}

// Threads get more iterations only once the card is full, which takes 24 blocks, and then up to four.
// SMALL: _short_body_l{{.*}}: 24 blocks of 256 threads
// SMALL: _short_body_l{{.*}}: 40 blocks of 256 threads
void short_body(int n) {
#pragma omp target teams distribute parallel for map(cell[:n])
  for (int i = 0; i < n; i++) cell[i]++;
}

int main(void) {
  long_body(400, 3), short_body(N / 4), short_body(N);
  for (int i = 0; i < N; i++) EXPECT(cell[i] == 3 * (i < 400) + (i < N / 4) + 1);
}
