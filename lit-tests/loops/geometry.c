// The device compile advises the host on a launch, unless the program names or observes its geometry.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-loops \
// RUN:   | FileCheck %s --check-prefix=DEVICE --implicit-check-not='@ompforge_launch_{{[06]}}'
// RUN: %host-ir gfx90a %s | FileCheck %s --check-prefix=HOST
// RUN: %ompforge sim clang -fopenmp --offload-arch=sm_90 -O3 %s -o %t
// RUN: env OMPFORGE_SIM_TRACE=1 %t 2>&1 | FileCheck %s
// RUN: env OMPFORGE_SIM_TRACE=1 OMP_NUM_TEAMS=3 OMP_TEAMS_THREAD_LIMIT=40 %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LIMITED

#include "../Inputs/expect.h"

enum { N = 5000 };
int a[N];

// DEVICE:     @ompforge_launch_0_256_256_1024_{{.*}}_total_l
// HOST-LABEL: define {{.*}} @total(
// HOST:       call i32 @__tgt_target_kernel({{.*}} !ompforge.omp-loops
// CHECK:      _total_l{{.*}}: 20 blocks of 256 threads
// LIMITED:    _total_l{{.*}}: 3 blocks of 40 threads
int total(int n) {
  int sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += a[i];
  return sum;
}

// Only the teams are advised.
// DEVICE:     @ompforge_launch_6_{{.*}}_named_threads_l
// CHECK:      _named_threads_l{{.*}}: {{[0-9]+}} blocks of 24 threads
void named_threads(int n) {
#pragma omp target teams distribute parallel for thread_limit(24)
  for (int i = 0; i < n; i++) a[i]++;
}

// HOST-LABEL: define {{.*}} @observed(
// HOST-NOT:   !ompforge.omp-loops
// CHECK: _observed_l{{.*}}: {{[0-9]+}} blocks of 32 threads
void observed(int n) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) a[i] += omp_get_num_threads() > 0;
}

// The device cannot see these clauses' values, so the host tests for them at the launch.
// DEVICE:     @ompforge_launch_0_{{.*}}_named_teams_l
// HOST-LABEL: define {{.*}} @named_teams(
// HOST:       call i32 @__tgt_target_kernel({{.*}} !ompforge.omp-loops
// CHECK:      _named_teams_l{{.*}}: 7 blocks of
// LIMITED:    _named_teams_l{{.*}}: {{[37]}} blocks of {{32|40}} threads
int named_teams(int n, int teams) {
  int sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) num_teams(teams)
  for (int i = 0; i < n; i++) sum += a[i];
  return sum;
}

int main(void) {
  for (int i = 0; i < N; i++) a[i] = 1;
  // Through pointers, so that each launch stands only once in the host's code.
  int (*volatile first)(int) = total, (*volatile last)(int, int) = named_teams;
  EXPECT(first(N) == N);
  named_threads(N);
  observed(N);
  EXPECT(last(N, 7) == 3 * N);
}
