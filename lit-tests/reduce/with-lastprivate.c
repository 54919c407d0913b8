// Clang 23 gives a combined loop with a reduction no loop among teams, and so loses its last iteration's values.
//
// RUN: %remarks sm_90 %s | FileCheck %s
// RUN: %sim-run-rewritten 3 sm_90,gfx90a %s
// RUN: %sim-run-rewritten 3 sm_90 %s -O0 -g

#include "../Inputs/expect.h"

int main(int count, char **arguments) {
  int n = 1000 * count, sum = 0, last = -1;
  // CHECK: with-lastprivate.c:[[@LINE+1]]:{{.*}} [OF110]
#pragma omp target teams distribute parallel for reduction(+ : sum) lastprivate(last) map(last) num_teams(3)
  for (int i = 0; i < n; i++) sum += i, last = i;
  EXPECT(sum == 499500 && last == n - 1);

  // An unsigned 64-bit counter, and fewer threads in the region than in the team.
  unsigned long wide = 0;
#pragma omp target teams distribute parallel for reduction(+ : wide) num_teams(5) thread_limit(64) num_threads(7)
  for (unsigned long i = 0; i < n; i++) wide += i;
  EXPECT(wide == 499500);

  // Both of the launch's counters are in use: one for the scalar's deposits, and one for the array's turns.
  int marks[300] = {0};
#pragma omp target teams distribute parallel for reduction(+ : sum, marks) num_teams(9) thread_limit(8)
  for (int i = 0; i < n; i++) sum++, marks[i % 300] += marks[299] >= 0;
  EXPECT(sum == 499500 + n && marks[0] == 4 && marks[299] == 3);
}
