// clang puts these private copies in constant memory, where the stores that initialize them are lost.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=ompforge | FileCheck %s
// RUN: %sim-run sm_90,gfx90a %s
// RUN: %sim-run sm_90 -O0 %s

#include "../Inputs/expect.h"

// A table that is really constant stays where it is.
// CHECK:     @table = {{.*}}addrspace(4)
// CHECK-NOT: store {{.*}}addrspace(4)
#pragma omp declare target
const int table[4] = {2, 3, 5, 7};
#pragma omp allocate(table) allocator(omp_const_mem_alloc)
#pragma omp end declare target

#define IN_CONSTANT_MEMORY(...)                                                                              \
  uses_allocators(omp_const_mem_alloc) allocate(omp_const_mem_alloc : __VA_ARGS__) firstprivate(__VA_ARGS__)

int main(int count, char **arguments) {
  int scale = 10 + count, steps[4] = {1, 2, 3, 4}, alone = 0, together[4];
  PRAGMA(omp target IN_CONSTANT_MEMORY(scale) map(tofrom : alone))
  for (int i = 0; i < 4; i++) alone += scale * table[i];
  EXPECT(alone == 11 * 17);

  PRAGMA(omp target IN_CONSTANT_MEMORY(scale, steps) map(from : together))
  {
    together[0] = steps[2];
#pragma omp parallel for
    for (int i = 1; i < 4; i++) together[i] = scale * steps[i] + table[i];
  }
  EXPECT(together[0] == 3 && together[1] == 25 && together[3] == 51);
}
