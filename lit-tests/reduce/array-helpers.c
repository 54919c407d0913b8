// Blocks that are no team fill and fold the private copies of long arrays.
//
// UNSUPPORTED: llvm23
// RUN: %raw-ir gfx90a %s | %opt-twice -passes=omp-reduce | FileCheck %s --implicit-check-not=@__kmpc
// RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF127
// RUN: %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"

enum { LENGTH = 4100, N = 70, STEP = 50 };

// CHECK-LABEL: define {{.*}}_reads_copy_l
// CHECK-DAG:   call void @reduction.fill
// CHECK-DAG:   call void @reduction.fold
long reads_copy(int *marks, int n) {
  long sum = 0;
  // REMARK: array-helpers.c:[[@LINE+1]]:{{.*}} spare blocks fill and fold{{.*}} [OF127]
#pragma omp target teams distribute parallel for reduction(+ : marks[:LENGTH], sum) thread_limit(4)
  for (int i = 0; i < n; i++)
    if (marks[STEP * i] == 0) marks[STEP * i] += i, marks[LENGTH - 1]++, sum += i;
  return sum;
}

typedef struct {
  int value, index;
} Best;
#pragma omp declare reduction(best : Best : omp_out = omp_in.value > omp_out.value ? omp_in : omp_out)       \
    initializer(omp_priv = {-1, -1})

void user_defined(Best *bests) {
  // REMARK: array-helpers.c:[[@LINE+1]]:{{.*}} [OF127]
#pragma omp target teams distribute parallel for reduction(best : bests[1 : LENGTH - 1]) thread_limit(3)
  for (int i = 0; i < N; i++)
    if (i > bests[1 + i % 7].value) bests[1 + i % 7] = (Best){i, -i};
}

void teams_alone(int *all) {
  // REMARK: array-helpers.c:[[@LINE+1]]:{{.*}} [OF127]
#pragma omp target teams distribute reduction(&& : all[:LENGTH])
  for (int i = 0; i < 12; i++) all[i] = all[i] && i % 2;
}

// The team looks at its copy, so its threads fold theirs at once. clang 21 puts such a reduction at the block's end.
void team_looks(int *marks, int *seen) {
  // REMARK: array-helpers.c:{{46|52}}:{{.*}} [OF127]
#pragma omp target teams reduction(+ : marks[:LENGTH]) map(tofrom : seen[:1]) thread_limit(2)
  if (omp_get_team_num() == 0) {
#pragma omp parallel for reduction(+ : marks[:LENGTH])
    for (int i = 0; i < N; i++)
      if (marks[i] == 0) marks[i] += 3;
    *seen = marks[N - 1];
  }
}

// Each round has new copies.
void in_rounds(int *marks, int rounds) {
  // REMARK: array-helpers.c:[[@LINE+1]]:{{.*}} [OF127]
#pragma omp target teams distribute reduction(+ : marks[:LENGTH]) thread_limit(2)
  for (int round = 0; round < rounds; round++) {
#pragma omp parallel for reduction(+ : marks[:LENGTH])
    for (int i = 0; i < 8; i++)
      if (marks[i] == 0) marks[i]++;
  }
}

// A region that never runs may name any length.
void never_reached(int *flags, int *marks, int *runs) {
  // REMARK-COUNT-2: array-helpers.c:{{69|75}}:{{.*}} [OF127]
#pragma omp target teams reduction(+ : marks[:LENGTH]) reduction(|| : flags[:LENGTH]) map(to : runs[:1]) thread_limit(2)
  {
    if (*runs) {
#pragma omp parallel for reduction(|| : flags[: 2 * LENGTH])
      for (int i = 0; i < 8; i++) flags[i] = flags[i] || i;
    }
#pragma omp distribute
    for (int i = 0; i < 8; i++) marks[i] += 5 * (marks[i] == 0);
  }
}

// Near misses: an initializer that reads the original, and teams that must all run.
#pragma omp declare reduction(top : int : omp_out = omp_in > omp_out ? omp_in : omp_out) initializer(omp_priv = omp_orig)

// CHECK-LABEL: define {{.*}}_from_original_l
// CHECK-NOT:   @reduction.fill
void from_original(int *tops) {
#pragma omp target teams distribute parallel for reduction(top : tops[:LENGTH]) thread_limit(2)
  for (int i = 0; i < 12; i++)
    if (tops[i] == 5) tops[i] = 6;
}

// CHECK-LABEL: define {{.*}}_named_teams_l
// CHECK-NOT:   @reduction.fill
// CHECK:       {{^}}}
void named_teams(int *marks) {
#pragma omp target teams num_teams(4) reduction(+ : marks[:LENGTH])
  if (marks[omp_get_team_num()] == 0) marks[omp_get_team_num()]++;
}

static int marks[LENGTH];
static void reset(int value) {
  for (int i = 0; i < LENGTH; i++) marks[i] = value;
}

int main(void) {
  // The shortest loops get too few blocks to spare any.
  for (int n = 0; n <= N; n += n < 12 ? 4 : N - 12) {
    reset(1);
    EXPECT(reads_copy(marks, n) == n * (n - 1) / 2);
    for (int i = 0; i < LENGTH - 1; i++) EXPECT(marks[i] == 1 + (i % STEP == 0 && i / STEP < n ? i / STEP : 0));
    EXPECT(marks[LENGTH - 1] == 1 + n);
  }

  static Best bests[LENGTH];
  user_defined(bests);
  for (int i = 0; i < LENGTH; i++) EXPECT(bests[i].index == (i >= 1 && i <= 7 ? 8 - N - i : 0));

  reset(1);
  teams_alone(marks);
  for (int i = 0; i < LENGTH; i++) EXPECT(marks[i] == (i >= 12 || i % 2));

  int seen = 0;
  reset(1);
  team_looks(marks, &seen);
  EXPECT(seen == 3 && marks[0] == 4 && marks[N] == 1);

  reset(1);
  in_rounds(marks, 9);
  EXPECT(marks[7] == 10 && marks[8] == 1);

  static int flags[2 * LENGTH], runs;
  reset(0);
  never_reached(flags, marks, &runs);
  EXPECT(marks[7] == 5 && marks[8] == 0);

  reset(5);
  from_original(marks);
  EXPECT(marks[11] == 6 && marks[12] == 5);

  reset(0);
  named_teams(marks);
  EXPECT(marks[3] == 1 && marks[4] == 0);
}
