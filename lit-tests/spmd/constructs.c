// single, master, masked, critical and sections work without the runtime.
//
// RUN: %raw-ir gfx90a %s | %opt-twice -passes=omp-spmd \
// RUN:   | FileCheck %s --implicit-check-not='@__kmpc_{{single|mas|critical|barrier|parallel|target}}'
// RUN: %sim-run sm_90,gfx90a %s

// CHECK: define {{.*}} @__omp_offloading
// CHECK: cmpxchg ptr {{.*}}@{{.*}}gomp_critical_user

#include "../Inputs/expect.h"

enum { TEAMS = 3, THREADS = 70 };

int main(void) {
  int singles[TEAMS] = {0}, masters[TEAMS] = {0}, masked[TEAMS] = {0}, sections[TEAMS][2] = {0}, total = 0;
#pragma omp target teams num_teams(TEAMS) thread_limit(128) map(total)
  {
    int team = omp_get_team_num(), sum = 0;
#pragma omp parallel num_threads(THREADS)
    {
#pragma omp single
      singles[team] += 2;
#pragma omp critical
      sum += singles[team];
#pragma omp master
      masters[team] += 1 + omp_get_thread_num();
#pragma omp masked filter(41)
      masked[team] += omp_get_thread_num();
#pragma omp sections
      {
        sections[team][0]++;
#pragma omp section
        sections[team][1]++;
      }
    }
#pragma omp atomic
    total += sum;
  }
  EXPECT(total == TEAMS * THREADS * 2);
  for (int t = 0; t < TEAMS; t++) {
    EXPECT(singles[t] == 2 && masters[t] == 1 && masked[t] == 41);
    EXPECT(sections[t][0] == 1 && sections[t][1] == 1);
  }
}
