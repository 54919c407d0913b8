// A few long iterations spread over many teams, instead of filling the first ones.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-loops | FileCheck %s --check-prefix=DEVICE
// RUN: %ompforge sim clang -fopenmp --offload-arch=sm_90 -O3 %s -o %t
// RUN: env OMPFORGE_SIM_TRACE=1 %t 2>&1 | FileCheck %s
// RUN: env OMP_NUM_TEAMS=3 %sim-run gfx90a %s

#include "../Inputs/expect.h"

enum { N = 4500 };
int cell[N];

static void check(int n) {
  for (int i = 0; i < N; i++) EXPECT(cell[i] == (i < n ? 3 * i + 3 : 0)), cell[i] = 0;
}

// DEVICE-LABEL: define {{.*}}_long_body_l
// DEVICE:       @llvm.nvvm.read.ptx.sreg.nsmid
// DEVICE:       call i32 @llvm.umin.i32(i32 %{{.*}}, i32 %{{.*}})
// CHECK:        _long_body_l{{.*}}: 1 blocks of 64 threads
// CHECK:        _long_body_l{{.*}}: 100 blocks of 64 threads
// CHECK:        _long_body_l{{.*}}: 132 blocks of 64 threads
// CHECK:        _long_body_l{{.*}}: 132 blocks of 64 threads
void long_body(int n, int steps) {
  int last = -1;
#pragma omp target teams distribute parallel for thread_limit(64) lastprivate(last) map(tofrom : last)
  for (int i = 0; i < n; i++) {
    for (int step = 0; step < steps; step++) cell[i] += i + step;
    last = i;
  }
  EXPECT(last == n - 1), check(n);
}

// DEVICE-LABEL: define {{.*}}_short_body_l
// DEVICE-NOT:   call {{.*}}nsmid
// CHECK:        _short_body_l{{.*}}: 2 blocks of 64 threads
void short_body(int n) {
#pragma omp target teams distribute parallel for thread_limit(64)
  for (int i = 0; i < n; i++) cell[i] += 3 * i + 3;
  check(n);
}

// CHECK: _observed_l{{.*}}: 2 blocks of 64 threads
void observed(int n, int steps) {
#pragma omp target teams distribute parallel for thread_limit(64)
  for (int i = 0; i < n; i++)
    for (int step = 0; step < steps; step++)
      cell[i] += omp_get_team_num() * omp_get_num_threads() + omp_get_thread_num() + step;
}

// DEVICE-LABEL: define {{.*}}_named_teams_l
// CHECK:        _named_teams_l{{.*}}: 200 blocks of 32 threads
void named_teams(int n, int steps) {
  long sum = 0;
#pragma omp target teams distribute parallel for num_teams(200) thread_limit(32) reduction(+ : sum)
  for (int i = 0; i < n; i++)
    for (int step = 0; step < steps; step++) sum += i + step;
  EXPECT(sum == 3L * n * (n + 1) / 2);
}

int main(void) {
  long_body(1, 3), long_body(100, 3), long_body(300, 3), long_body(N, 3);
  short_body(100), observed(100, 3), named_teams(333, 3);
}
