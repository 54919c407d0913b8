// Every thread advances a pointer that the team shares. The optimizer must not hide that from `--check`.
//
// RUN: not %sim-run sm_90 %s 2>&1 | FileCheck %s
// RUN: not %sim-run gfx90a %s 2>&1 | FileCheck %s
// RUN: %sim-run sm_90,gfx90a %s -DSHARING=firstprivate

#include <omp.h>

#ifndef SHARING
#define SHARING shared
#endif

int main(void) {
  int cells[6 * 64] = {0}, *tile = cells, wrong = 0;
#pragma omp target teams num_teams(6) thread_limit(64) map(tile[:6 * 64])
#pragma omp parallel SHARING(tile)
  {
    // CHECK: error: data race in team memory
    // CHECK-COUNT-2: by block {{.*}} at {{.*}}check-shared-pointer.c:[[@LINE+1]]
    tile += omp_get_team_num() * 64;
#pragma omp for
    for (int i = 0; i < 64; i++) tile[i] += 1;
  }
  for (int i = 0; i < 6 * 64; i++) wrong |= cells[i] != 1;
  return wrong;
}
