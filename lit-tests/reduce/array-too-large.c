// Private copies that cannot get their memory stop the program; they never give a wrong answer.
//
// RUN: not %sim-run sm_90 %s 2>&1 | FileCheck %s

// CHECK: ompforge: a team's private arrays need more than 256 MiB

#include <stdlib.h>

int main(int count, char **arguments) {
  long length = (130L << 20) * count;
  char *marks = calloc(length, 1);
#pragma omp target teams distribute parallel for reduction(+ : marks[:length]) num_teams(1)
  for (int i = 0; i < 10; i++)
    if (marks[0] == 0) marks[0]++;
}
