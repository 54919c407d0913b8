// What launches cost: one goes through libomptarget for each kernel, repeats become graphs, and a sum neither
// allocates nor uploads.
//
// RUN: %queue-cc %s -o %t
// DEFINE: %{count} = env OMPFORGE_SIM_STATS=1 %t
// RUN: %{count} changing 2>&1 | FileCheck %s --check-prefix=CHANGING
// RUN: %{count} repeating 2>&1 | FileCheck %s --check-prefix=REPEATING
// RUN: %{count} wandering 2>&1 | FileCheck %s --check-prefix=WANDERING
// RUN: %{count} sums 2>&1 | FileCheck %s --check-prefix=SUMS -DRECORDS=%if llvm23 %{262%} %else %{131%}
// RUN: env OMPFORGE_NO_QUEUE=1 %{count} repeating 2>&1 | FileCheck %s --check-prefix=OFF
// RUN: env OMP_NUM_TEAMS=3 %t teams | FileCheck %s --check-prefix=TEAMS
//
// CHANGING:  {"launches": 300, "waits": 2, "allocations": {{[12]}}, {{.*}} "libomptarget_launches": 1, "graph_launches": 0}
// REPEATING: {"launches": 900, "waits": 2, {{.*}} "libomptarget_launches": 1, "graph_launches": {{3[0-9]}}}
// WANDERING: {"launches": 3000, {{.*}} "libomptarget_launches": 1, "graph_launches": {{[1-9][0-9]+}}}
// SUMS:      {"launches": 4200, "waits": 4200, "allocations": {{[1-5]}}, "bytes_to_device": [[RECORDS]]{{...}}, {{.*}} "libomptarget_launches": 1,
// OFF:       {"launches": 900, "waits": 900, {{.*}} "libomptarget_launches": 900, "graph_launches": 0}
// TEAMS:     2 1 2 3 3 3 3 2 1

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned *state, wanted;

// No two orders of steps give the same state.
__attribute__((noinline)) static void step(unsigned number) {
  unsigned *cell = state;
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(1)
  for (int i = 0; i < 1; i++)
    cell[i] = 31 * cell[i] + number;
  wanted = 31 * wanted + number;
}

static void changing(void) {
  for (int i = 0; i < 300; i++)
    step(i);
}

static void repeating(void) {
  for (int i = 0; i < 300; i++)
    step(1), step(2), step(1);
}

// Runs that have a graph break off at every length, for another step or for a wait.
static void wandering(void) {
  for (unsigned i = 0, dice = 1; i < 3000; i++) {
    dice = dice * 1664525 + 1013904223;
    step(i > 300 && dice >> 26 == 0 ? 9 : i % 4);
    if (i > 300 && dice >> 26 == 1) {
#pragma omp target update from(state[:1])
      if (*state != wanted)
        exit(1);
    }
  }
}

// More than one table of launch records.
static void sums(void) {
  for (int i = 0; i < 4200; i++) {
    int sum = 0;
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(1) reduction(+ : sum)
    for (int j = 0; j < 2; j++)
      sum += i + j;
    if (sum != 2 * i + 1)
      exit(1);
  }
}

// libomptarget's limit holds for a number of teams that it has not seen.
static void teams(void) {
  int wishes[] = {2, 1, 2, 9, 3, 9, 5, 2, 1}, *got = calloc(9, sizeof *got);
#pragma omp target data map(got[:9])
  for (int i = 0; i < 9; i++)
#pragma omp target teams num_teams(wishes[i])
    if (omp_get_team_num() == 0)
      got[i] = omp_get_num_teams();
  for (int i = 0; i < 9; i++)
    printf("%d ", got[i]);
}

int main(int argc, char **argv) {
  state = calloc(1, sizeof *state);
#pragma omp target data map(state[:1])
  {
#define IF_ASKED(part) if (!strcmp(argv[1], #part)) part()
    IF_ASKED(changing);
    IF_ASKED(repeating);
    IF_ASKED(wandering);
    IF_ASKED(sums);
    IF_ASKED(teams);
  }
  return *state != wanted;
}
