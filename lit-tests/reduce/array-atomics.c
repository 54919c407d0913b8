// An array that is only updated has one copy for each team in shared memory, or none if it is too large.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-reduce | FileCheck %s --implicit-check-not=@__kmpc
// RUN: %raw-ir gfx90a %s | %opt-twice -passes=omp-reduce | FileCheck %s --implicit-check-not=@__kmpc
// RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF12
// RUN: %sim-run sm_90,gfx90a %s

// CHECK:     @reduction.team = internal addrspace(3) global [1200 x i8]
// CHECK-NOT: addrspace(3) global [{{[0-9][0-9][0-9][0-9]+}} x

#include "../Inputs/expect.h"

enum { N = 3000, FEW = 300, MANY = 9000 };
int few[FEW];
long many[MANY];

// CHECK-LABEL: define {{.*}}_in_shared_memory_l
// CHECK-NOT:   alloca [300 x
// CHECK:       atomicrmw add ptr {{.*}}, i32
void in_shared_memory(int bins) {
  // REMARK-DAG: array-atomics.c:[[@LINE+2]]:{{.*}} one copy for each team in shared memory [OF123]
  // REMARK-DAG: array-atomics.c:[[@LINE+1]]:{{.*}} threads keep no copies and update by atomics [OF122]
#pragma omp target teams distribute parallel for reduction(+ : few)
  for (int i = 0; i < N; i++) few[i % bins]++;
}

// CHECK-LABEL: define {{.*}}_in_global_memory_l
// CHECK-NOT:   {{alloca \[9000 x|@reduction.team}}
// CHECK:       atomicrmw add ptr {{.*}}, i64
void in_global_memory(int bins) {
  // REMARK-DAG: array-atomics.c:[[@LINE+2]]:{{.*}} global atomics, since a team's copy {{.*}} [OF123]
  // REMARK-DAG: array-atomics.c:[[@LINE+1]]:{{.*}} [OF122]
#pragma omp target teams distribute parallel for reduction(+ : many)
  for (int i = 0; i < N; i++) many[i % bins] += 1L << 32;
}

int main(void) {
  // With one bin, all threads hit the same element.
  in_shared_memory(1), in_shared_memory(FEW);
  for (int i = 0; i < FEW; i++) EXPECT(few[i] == N / FEW + (i == 0) * N);
  in_global_memory(1), in_global_memory(MANY);
  for (int i = 0; i < MANY; i++) EXPECT(many[i] == ((i < N) + (i == 0) * (long)N) << 32);
}
