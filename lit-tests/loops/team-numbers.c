// A program that looks at team numbers sees the stock runtime's chunks, one for each thread of a team.
//
// RUN: %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"

int main(void) {
  int owner[70];
#pragma omp target teams distribute parallel for num_teams(4) num_threads(6) schedule(static, 50)
  for (int i = 0; i < 70; i++) owner[i] = omp_get_team_num();
  for (int i = 0; i < 70; i++) EXPECT(owner[i] == i / 6 % 4);
}
