// Under num_threads(64), iterations 32 apart run at once and may wait for each other, so the team stays wide.
//
// RUN: %remarks sm_90 %s | FileCheck %s --implicit-check-not=OF113
// RUN: %sim-run sm_90 %s

// CHECK-COUNT-2: [OF100]

#include "../Inputs/expect.h"

enum { ROWS = 1024 };
int flags[ROWS];

#define WAIT_IN_FIRST_ROW(directive)                                                                         \
  PRAGMA(omp target teams distribute num_teams(ROWS))                                                        \
  for (int row = 0; row < ROWS; row++) {                                                                     \
    PRAGMA(omp parallel for num_threads(64) schedule(static, 1))                                             \
    for (int i = 0; i < 64; i++)                                                                             \
      for (int done = row > 0 || i % 32; !done;) {                                                           \
        PRAGMA(omp directive)                                                                                \
        done = flags[row] |= i / 32;                                                                         \
      }                                                                                                      \
  }                                                                                                          \
  EXPECT(flags[0] == 1), flags[0] = 0

int main(void) {
  WAIT_IN_FIRST_ROW(critical);
  WAIT_IN_FIRST_ROW(atomic capture);
}
