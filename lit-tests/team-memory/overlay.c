// Two tiles share their memory if the first is done with before the second begins.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-team-memory \
// RUN:   | FileCheck %s --implicit-check-not='[16384 x i8]'
// RUN: %remarks gfx90a %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF300
// RUN: %cc --offload-arch=gfx90a -O3 -Rpass=ompforge %s -o %t 2>&1 | FileCheck %s --check-prefix=LDS
// RUN: %sim-run sm_90,gfx90a %s

// CHECK-COUNT-5: .team{{[0-9]*}} = internal addrspace(3) global [16384 x i8]
// LDS-DAG: needs 16384 bytes of LDS
// LDS-DAG: needs 32768 bytes of LDS

#include "../Inputs/expect.h"

enum { TEAMS = 2, N = 4096 };
int rows[TEAMS][N];

void in_turn(void) {
#pragma omp target teams num_teams(TEAMS) thread_limit(128)
  {
    int *row = rows[omp_get_team_num()], first[N], second[N];
#pragma omp parallel for
    // REMARK: overlay.c:[[@LINE+1]]:{{.*}} 16384 bytes of team memory, used by 2 variables in turn [OF300]
    for (int i = 0; i < N; i++) first[i] = i;
#pragma omp parallel for
    for (int i = 0; i < N; i++) row[i] = first[N - 1 - i];
#pragma omp parallel for
    for (int i = 0; i < N; i++) second[i] = 2 * row[i];
#pragma omp parallel for
    for (int i = 0; i < N; i++) row[i] = second[i * 7 % N];
  }
}

// The same, but the next round reads the first tile again.
void overlapping(int rounds) {
#pragma omp target teams num_teams(TEAMS) thread_limit(128)
  {
    int *row = rows[omp_get_team_num()], first[N], second[N];
#pragma omp parallel for
    // REMARK-DAG: overlay.c:[[@LINE+1]]:{{.*}} 16384 bytes of team memory [OF300]
    for (int i = 0; i < N; i++) first[i] = i;
    for (int round = 0; round < rounds; round++) {
#pragma omp parallel for
      for (int i = 0; i < N; i++) row[i] = first[N - 1 - i];
#pragma omp parallel for
      // REMARK-DAG: overlay.c:[[@LINE+1]]:{{.*}} 16384 bytes of team memory [OF300]
      for (int i = 0; i < N; i++) second[i] = 2 * row[i];
#pragma omp parallel for
      for (int i = 0; i < N; i++) row[i] = second[i * 7 % N];
    }
  }
}

// No loop, but the first tile is read last.
void nested(void) {
#pragma omp target teams num_teams(TEAMS) thread_limit(128)
  {
    int *row = rows[omp_get_team_num()], first[N], second[N];
#pragma omp parallel for
    // REMARK-DAG: overlay.c:[[@LINE+1]]:{{.*}} 16384 bytes of team memory [OF300]
    for (int i = 0; i < N; i++) first[i] = i;
#pragma omp parallel for
    // REMARK-DAG: overlay.c:[[@LINE+1]]:{{.*}} 16384 bytes of team memory [OF300]
    for (int i = 0; i < N; i++) second[i] = N - 1 - i;
#pragma omp parallel for
    for (int i = 0; i < N; i++) row[i] = second[i * 7 % N];
#pragma omp parallel for
    for (int i = 0; i < N; i++) row[i] = 2 * first[row[i]];
  }
}

static void check(void) {
  for (int team = 0; team < TEAMS; team++)
    for (int i = 0; i < N; i++) EXPECT(rows[team][i] == 2 * (N - 1 - i * 7 % N)), rows[team][i] = 0;
}

int main(void) {
  in_turn(), check();
  overlapping(2), check();
  nested(), check();
}
