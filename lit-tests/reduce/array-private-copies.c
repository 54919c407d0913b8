// A body that reads its copy, and a user-defined operator, get a true copy for every thread.
//
// RUN: %raw-ir gfx90a %s | %opt-twice -passes=omp-reduce | FileCheck %s --implicit-check-not=@__kmpc
// RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF122
// RUN: %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"

enum { LENGTH = 100, N = 900 };

// CHECK-LABEL: define {{.*}}_reads_copy_l
// CHECK-NOT:   alloca [100 x
void reads_copy(int *marks) {
  // REMARK: array-private-copies.c:[[@LINE+1]]:{{.*}} every thread keeps a private copy{{.*}} [OF124]
#pragma omp target teams distribute parallel for reduction(+ : marks[:LENGTH]) num_teams(3) num_threads(5)
  for (int i = 0; i < N; i++)
    if (marks[7] == 0) marks[7] += 2;
}

typedef struct {
  int value, index;
} Best;
#pragma omp declare reduction(best : Best : omp_out = omp_in.value > omp_out.value ? omp_in : omp_out)       \
    initializer(omp_priv = {-1, -1})

// CHECK-LABEL: define {{.*}}_user_defined_l
void user_defined(Best *bests) {
  // REMARK: array-private-copies.c:[[@LINE+1]]:{{.*}} [OF124]
#pragma omp target teams distribute parallel for reduction(best : bests[:LENGTH]) num_teams(4) num_threads(9)
  for (int i = 0; i < N; i++)
    if (2 * i > bests[i % LENGTH].value) bests[i % LENGTH] = (Best){2 * i, i};
}

int main(void) {
  int marks[LENGTH] = {[7] = 1};
  reads_copy(marks);
  for (int i = 0; i < LENGTH; i++) EXPECT(marks[i] == (i == 7 ? 1 + 2 * 3 * 5 : 0));

  Best bests[LENGTH] = {0};
  user_defined(bests);
  for (int i = 0; i < LENGTH; i++) EXPECT(bests[i].index == N - LENGTH + i);
}
