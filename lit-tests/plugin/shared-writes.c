// A plain write of one shared scalar by every thread draws a warning. Whatever may be legal draws none.
//
// RUN: %cc --offload-arch=sm_90 -O3 --offload-device-only -c -emit-llvm %s -o %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:
// RUN: %cc --offload-arch=gfx90a -O0 --offload-device-only -c -emit-llvm %s -o %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=warning:

#include <omp.h>

int cells[64], total;

void races(int *tile) {
#pragma omp target teams num_teams(2) map(tile[ : 64])
#pragma omp parallel
  {
    // CHECK: shared-writes.c:[[@LINE+1]]:{{.*}} warning: {{.*}} every thread {{.*}} data race; {{.*}} [OF402]
    tile += omp_get_team_num();
    tile[omp_get_thread_num()] = 0;
  }

#pragma omp target teams distribute parallel for map(tofrom : total)
  // CHECK: shared-writes.c:[[@LINE+1]]:{{.*}} warning: {{.*}} [OF402]
  for (int i = 0; i < 64; i++) total += cells[i];
}

void legal(int *tile, omp_lock_t *lock, int one) {
#pragma omp target parallel map(tofrom : total, tile[ : 64], lock[ : 1]) firstprivate(one)
  {
    one++;
    if (omp_get_thread_num() == 0) tile[0] = 1;
#pragma omp single
    tile[1] = 1;
#pragma omp sections
    {
      tile[2] = 1;
    }
#pragma omp for
    for (int i = 0; i < 1; i++) tile[3] = 1;
#pragma omp for reduction(+ : total)
    for (int i = 0; i < 64; i++) total += i;
#pragma omp for lastprivate(total)
    for (int i = 0; i < 64; i++) total = i;
#pragma omp atomic
    tile[4]++;
#pragma omp critical
    tile[5]++;
  }
#pragma omp target parallel map(tofrom : total, lock[ : 1])
  omp_set_lock(lock), total++, omp_unset_lock(lock);
#pragma omp target parallel for ordered map(tofrom : total)
  for (int i = 0; i < 64; i++) {
#pragma omp ordered
    total += i;
  }
#pragma omp target teams distribute parallel for map(tofrom : total)
  for (int i = 0; i < 1; i++) total = 1;
#pragma omp target parallel for schedule(static, 64) map(tofrom : total)
  for (int i = 0; i < 64; i++) total += i;
#pragma omp target parallel map(tofrom : total)
  if (omp_get_num_threads() == 1) {
#pragma omp for
    for (int i = 0; i < 64; i++) total += i;
  }
#pragma omp target parallel num_threads(1) map(tofrom : total)
  total++;
#pragma omp target parallel if (parallel : !one) map(tofrom : total)
  total++;
#pragma omp target parallel thread_limit(1) map(tofrom : total)
  total++;
}
