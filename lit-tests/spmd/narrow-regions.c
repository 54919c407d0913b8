// A barrier in a region that is narrower than its team counts arrivals; the hardware's would wait for all.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=ompforge | FileCheck %s --implicit-check-not=@__kmpc
// RUN: %sim-run sm_90,gfx90a,gfx1100 %s

#include "../Inputs/expect.h"

enum { MOST = 128 };
int ring[MOST], seen[MOST], width;

#define ROTATE                                                                                               \
  for (int round = 1; round <= 3; round++) {                                                                 \
    int me = omp_get_thread_num();                                                                           \
    ring[me] = round * me;                                                                                   \
    _Pragma("omp barrier") seen[me] += ring[(me + 1) % omp_get_num_threads()];                               \
    _Pragma("omp barrier") if (me == 0) width = omp_get_num_threads();                                       \
  }

// CHECK-LABEL: define {{.*}}_whole_l
// CHECK-NOT:   atomicrmw
// CHECK:       call void @llvm.nvvm.barrier
// CHECK-NOT:   atomicrmw
void whole(void) {
#pragma omp target teams num_teams(1) thread_limit(MOST) map(ring, seen, width)
#pragma omp parallel
  ROTATE
}

// CHECK-LABEL: define {{.*}}_narrow_l
// CHECK:       atomicrmw add ptr {{.*}}@arrivals.team
void narrow(int threads, int wanted) {
#pragma omp target teams num_teams(1) thread_limit(MOST) map(ring, seen, width)
  {
#pragma omp parallel num_threads(threads) if (wanted)
    ROTATE
#pragma omp parallel for
    for (int i = 0; i < MOST; i++) ring[i] = -1;
  }
}

static void check(int threads) {
  EXPECT(width == threads);
  for (int i = 0; i < MOST; i++) EXPECT(seen[i] == (i < threads ? 6 * ((i + 1) % threads) : 0)), seen[i] = 0;
}

int main(void) {
  whole(), check(MOST);
  const int widths[] = {1, 5, 32, 33, 64, 100, MOST};
  for (int i = 0; i < 7; i++) narrow(widths[i], 1), check(widths[i]);
  narrow(500, 1), check(MOST);
  narrow(40, 0), check(1);
}
