// A value that goes from one iteration to the next shows how they are dealt, so they stay as promised.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-loops | FileCheck %s
// RUN: %remarks gfx90a %s | FileCheck %s --check-prefix=REMARK --implicit-check-not='OF11{{[03456]}}'
// RUN: %sim-run sm_90,gfx90a %s

// No kernel here gets more threads than its launch would have.
// CHECK-NOT: @ompforge_launch_1_

#include "../Inputs/expect.h"

#define COMBINED(...) PRAGMA(omp target teams distribute parallel for num_teams(3) __VA_ARGS__)
enum { N = 700, ROWS = 35, WIDTH = 8 };
int out[N];

static void expect_multiples(void) {
  for (int i = 0; i < N; i++) EXPECT(out[i] == 3 * i), out[i] = 0;
}

// Under schedule(static) a thread's iterations follow each other, so it may seek once and then step.
void in_a_scalar(void) {
  int at = -1;
  // REMARK: carried-values.c:[[@LINE+1]]:{{.*}} a thread carries a firstprivate value {{.*}} [OF116]
  COMBINED(schedule(static) firstprivate(at) thread_limit(WIDTH))
  for (int i = 0; i < N; i++) out[i] = at = at < 0 ? 3 * i : at + 3;
  expect_multiples();
}

__attribute__((noinline)) static int step(int *at, int i) { return *at = *at < 0 ? 3 * i : *at + 3; }

void through_a_call(void) {
  int at[2] = {-1, -1};
  // REMARK: carried-values.c:[[@LINE+1]]:{{.*}} [OF116]
  COMBINED(schedule(static) firstprivate(at) thread_limit(WIDTH))
  for (int i = 0; i < N; i++) out[i] = step(&at[1], i);
  expect_multiples();
}

// Under schedule(static, 1) they are a region's width apart.
void in_a_reduction(void) {
  int at = -1;
  COMBINED(schedule(static, 1) num_threads(WIDTH) reduction(max : at))
  for (int i = 0; i < N; i++) out[i] = at = at < 0 ? 3 * i : at + 3 * WIDTH;
  expect_multiples();

  at = -1;
  COMBINED(schedule(static) num_threads(WIDTH) reduction(max : at))
  for (int i = 0; i < N; i++) out[i] = at = at < 0 ? 3 * i : at + 3;
  expect_multiples();
}

// They rise, too, although the array is stored by columns.
void in_rising_order(int rows, int columns) {
  int highest = 0;
  // REMARK: carried-values.c:[[@LINE+1]]:{{.*}} [OF116]
  COMBINED(collapse(2) schedule(monotonic : static) firstprivate(highest) thread_limit(WIDTH))
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) out[i + j * rows] = highest = i > highest ? i : highest;
  for (int n = 0; n < N; n++) EXPECT(out[n] == n % rows);
}

// dist_schedule(static) gives a team one chunk.
void by_a_team(void) {
  int at = -1;
  // REMARK: carried-values.c:[[@LINE+1]]:{{.*}} each team keeps one thread, {{.*}} [OF116]
#pragma omp target teams distribute dist_schedule(static) firstprivate(at)
  for (int i = 0; i < N; i++) out[i] = at = at < 0 ? 3 * i : at + 3;
  expect_multiples();
}

// This tells where its chunks begin, and needs no first value. Fewer threads would put others in between.
void in_leftovers(void) {
  enum { TEAMS = 1024 };
  static int seen[TEAMS];
#pragma omp target teams distribute num_teams(TEAMS) map(from : seen)
  for (int team = 0; team < TEAMS; team++) {
    int kept[2];
#pragma omp parallel for num_threads(128) schedule(static, 1) private(kept)
    for (int i = 0; i < 129; i++)
      if (i < 128) kept[team % 2] = i;
      else seen[team] = kept[team % 2];
  }
  for (int team = 0; team < TEAMS; team++) EXPECT(seen[team] == 0);
}

static int scaled(const int *factors, int i) { return factors[i % 2] * i; }

// Values that are only read, or set anew in each iteration, tell nothing.
void nothing_carried(void) {
  int factors[2] = {3, 3}, temporary, total = 0;
  // REMARK: carried-values.c:[[@LINE+1]]:{{.*}} [OF110]
  COMBINED(schedule(static) firstprivate(factors) private(temporary) reduction(+ : total))
  for (int i = 0; i < N; i++) temporary = scaled(factors, i), out[i] = temporary, total += temporary;
  EXPECT(total == 3 * N * (N - 1) / 2);
  expect_multiples();
}

int main(void) {
  in_a_scalar(), through_a_call(), in_a_reduction(), in_rising_order(ROWS, N / ROWS), by_a_team();
  in_leftovers(), nothing_carried();
}
