// Without openmp-opt the runtime's own LDS variables survive, and stock LLVM 19 aborts on their struct.
// At -O0 and -O1 it crashes on dead functions.
// RUN: export OMPFORGE_OPTIONS=disable=omp-spmd,omp-loops,omp-reduce,omp-team-memory
// RUN: %cc --offload-arch=gfx1010 -O2 -mllvm -openmp-opt-disable=true %s -o %t
// RUN: %cc --offload-arch=gfx908 -O0 %s -o %t
// RUN: %cc --offload-arch=gfx908 -O1 %s -o %t
// RUN: %sim-run gfx90a %s -O1

#include <omp.h>

int main(void) {
  int teams = 0, out[4][8];
#pragma omp target map(from : teams)
  teams = omp_get_num_teams();
#pragma omp target teams num_teams(4) map(from : out)
  {
    int tile[8];
#pragma omp parallel for
    for (int i = 0; i < 8; i++) tile[i] = i + omp_get_team_num();
#pragma omp parallel for
    for (int i = 0; i < 8; i++) out[omp_get_team_num()][i] = tile[7 - i];
  }
  return teams != 1 || out[0][0] != 7 || out[3][7] != 3;
}
