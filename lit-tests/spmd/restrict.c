// A restrict pointer that other threads write through loses its noalias, or loads would cross barriers.
//
// RUN: %raw-ir sm_90 %s > %t.ll
// RUN: FileCheck %s --check-prefix=BEFORE < %t.ll
// RUN: %opt-twice -passes=omp-spmd %t.ll | FileCheck %s
// RUN: %sim-run sm_90,gfx90a %s

// BEFORE: define weak_odr {{.*[( ]}}ptr noalias noundef %cells, ptr noalias noundef %step{{(, ptr noalias noundef .dyn_ptr)?}})
// CHECK:  define weak_odr {{.*[( ]}}ptr noundef %cells, ptr noalias noundef %step{{(, ptr noalias noundef .dyn_ptr)?}})

#include "../Inputs/expect.h"

enum { N = 256 };

int main(void) {
  int storage[N + 1] = {0}, five = 5, *restrict cells = storage, *restrict step = &five;
#pragma omp target map(cells[:N + 1]) map(to : step[:1])
  {
    int old = cells[N];
    cells[N] = old + *step;
#pragma omp parallel for
    for (int i = 0; i < N; i++) cells[i] = cells[N] + old;
  }
  for (int i = 0; i < N; i++) EXPECT(cells[i] == 5);
}
