// Many conditional effects in a row share one guard, with no barrier among them.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-spmd | FileCheck %s
// RUN: %remarks gfx90a %s | FileCheck %s --check-prefix=REMARK
// RUN: %sim-run-rewritten 6 sm_90,gfx90a %s
// RUN: %sim-run-rewritten 6 gfx1100 %s -O0

#include "../Inputs/expect.h"

enum { TEAMS = 3, N = 150 };
int flags[TEAMS][8], marks[TEAMS][8], out[TEAMS][N];

#define MARK(k) if (flags[team][k]) marks[team][k] += k + 1
#define COUNT(k) if (flags[team][k]) marks[team][k] += ++count

// CHECK-LABEL: define {{.*}}_counted_l
// CHECK:       [[THREAD:%.*]] = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
// CHECK:       [[FIRST:%.*]] = icmp eq i32 [[THREAD]], 0
// CHECK:       br i1 [[FIRST]], label %{{.*}}, label %[[REST:.*]]
// CHECK-NOT:   barrier
// CHECK:       {{^}}[[REST]]:
// CHECK-NEXT:  barrier
// CHECK-NEXT:  load i32
void counted(void) {
  // REMARK: stretches.c:[[@LINE+1]]:{{.*}} guards: 1, barriers: {{[23]}} [OF101]
#pragma omp target teams num_teams(TEAMS) thread_limit(96)
  {
    int team = omp_get_team_num(), count = 0;
    COUNT(0); COUNT(1); COUNT(2); COUNT(3); COUNT(4);
#pragma omp parallel for firstprivate(count)
    for (int i = 0; i < N; i++) out[team][i] = count + marks[team][i % 8];
  }
}

// The stretch holds a loop and a switch, and is itself repeated around a region that changes its inputs.
void repeated(void) {
  // REMARK: stretches.c:[[@LINE+1]]:{{.*}} guards: 1, {{.*}} [OF101]
#pragma omp target teams num_teams(TEAMS) thread_limit(96)
  for (int round = 0, team = omp_get_team_num(); round < 2; round++) {
    MARK(0); MARK(1);
    int scale = 3 * flags[team][7] + round;
    for (int k = 2; k < 5; k++) MARK(k);
    switch (team) {
    case 0: marks[team][5]++; break;
    case 1: MARK(6);
    }
#pragma omp parallel for firstprivate(scale)
    for (int i = 0; i < 8; i++) flags[team][i] = !flags[team][i], out[team][i] += scale;
  }
}

// Each stretch hands a value to the next.
void chained(void) {
  // REMARK: stretches.c:[[@LINE+1]]:{{.*}} guards: 2, {{.*}} [OF101]
#pragma omp target teams num_teams(TEAMS) thread_limit(96)
  {
    int team = omp_get_team_num(), count = 0;
    COUNT(0); COUNT(1); COUNT(2); COUNT(3);
#pragma omp parallel for firstprivate(count)
    for (int i = 0; i < N; i++) out[team][i] = count;
    COUNT(4); COUNT(5); COUNT(6); COUNT(7);
#pragma omp parallel for firstprivate(count)
    for (int i = 0; i < N; i++) out[team][i] += 10 * count;
  }
}

// Near miss: a jump leaves it for two places.
void two_ways_out(void) {
  // REMARK: stretches.c:[[@LINE+1]]:{{.*}} guards: 4, {{.*}} [OF101]
#pragma omp target teams num_teams(TEAMS) thread_limit(96)
  {
    int team = omp_get_team_num();
    MARK(0); MARK(1);
    if (team == 1) goto end;
    MARK(2); MARK(3);
#pragma omp parallel for
    for (int i = 0; i < N; i++) out[team][i] = 1;
  end:;
  }
}

// Near miss: every thread keeps its own copy of the table up to date.
void own_table(void) {
  // REMARK: stretches.c:[[@LINE+1]]:{{.*}} guards: 4, {{.*}} [OF101]
#pragma omp target teams num_teams(TEAMS) thread_limit(96)
  {
    int team = omp_get_team_num(), table[4] = {0};
    MARK(0); MARK(1);
    if (team) table[team] = 5;
    MARK(2); MARK(3);
#pragma omp parallel for
    for (int i = 0; i < N; i++) out[team][i] = table[i % 4];
  }
}

// Near miss: it chooses an address in that copy.
void own_address(void) {
  // REMARK: stretches.c:[[@LINE+1]]:{{.*}} guards: 4, {{.*}} [OF101]
#pragma omp target teams num_teams(TEAMS) thread_limit(96)
  {
    int team = omp_get_team_num(), table[4] = {0}, *at = table;
    table[team] = 7;
    MARK(0), at++;
    MARK(1); MARK(2); MARK(3);
#pragma omp parallel for
    for (int i = 0; i < N; i++) out[team][i] = at[i % 2];
  }
}

static int flag(int team, int k) { return (team + k) % 3 != 0; }

static void run(void (*kernel)(void)) {
  for (int team = 0; team < TEAMS; team++) {
    for (int k = 0; k < 8; k++) flags[team][k] = flag(team, k), marks[team][k] = 0;
    for (int i = 0; i < N; i++) out[team][i] = 0;
  }
  kernel();
}

static int flags_below(int team, int end) { return end ? flag(team, end - 1) + flags_below(team, end - 1) : 0; }

#define FOR_ALL for (int team = 0; team < TEAMS; team++) for (int i = 0, k = 0; i < N; k = ++i % 8)

int main(void) {
  run(counted);
  FOR_ALL EXPECT(out[team][i] == flags_below(team, 5) + (k < 5 && flag(team, k) ? flags_below(team, k + 1) : 0));
  run(repeated);
  FOR_ALL EXPECT(out[team][k] == 4 && marks[team][k] == (k < 5 ? k + 1 : k == 5 ? 2 * !team : 7 * (k == 6 && team == 1)));
  run(chained);
  FOR_ALL EXPECT(out[team][i] == flags_below(team, 4) + 10 * flags_below(team, 8));
  run(two_ways_out);
  FOR_ALL EXPECT(out[team][i] == (team != 1) && marks[team][k] == (k < (team == 1 ? 2 : 4)) * flag(team, k) * (k + 1));
  run(own_table);
  FOR_ALL EXPECT(out[team][i] == (team && i % 4 == team) * 5);
  run(own_address);
  FOR_ALL EXPECT(out[team][i] == (flag(team, 0) + i % 2 == team) * 7);
}
