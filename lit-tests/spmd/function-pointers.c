// A call through a pointer is opened if the kernel shows all its targets.
//
// RUN: %raw-ir gfx90a %s | %opt-twice -passes=omp-spmd | FileCheck %s
// RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF101
// RUN: %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"

enum { ROWS = 4, N = 90 };
int out[ROWS][N];

#pragma omp begin declare target
static void fill(int *row) {
#pragma omp parallel for
  for (int i = 0; i < N; i++) row[i] += i;
}

static void mark(int *row) { row[0] += 100; }

static void (*const fixed[])(int *) = {fill, mark};
void (*changeable[])(int *) = {fill, mark};
#pragma omp end declare target

// CHECK-LABEL: define {{.*}}_known_l
// CHECK-NOT:   {{call void %|@__kmpc}}
// CHECK:       {{^}}}
void known(void) {
  // REMARK: function-pointers.c:[[@LINE+1]]:{{.*}} [OF101]
#pragma omp target teams distribute thread_limit(64)
  for (int row = 0; row < ROWS; row++) fixed[row % 2](out[row]);
}

// CHECK-LABEL: define {{.*}}_unknown_l
// CHECK:       call i32 @__kmpc_target_init(
void unknown(void) {
#pragma omp target teams distribute thread_limit(64)
  // REMARK: function-pointers.c:[[@LINE+1]]:{{.*}} a function pointer with unknown targets {{.*}} [OF200]
  for (int row = 0; row < ROWS; row++) changeable[row % 2](out[row]);
}

int main(void) {
  known(), unknown();
  for (int row = 0; row < ROWS; row++)
    for (int i = 0; i < N; i++) EXPECT(out[row][i] == (row % 2 ? 200 * (i == 0) : 2 * i));
}
