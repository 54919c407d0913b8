// A local that returns to the stack at the link is still seen by calls that LLVM had marked `tail`.
//
// RUN: %ompforge sim clang -fopenmp --offload-arch=gfx90a -O3 -c %s -DOWNER -o %t.owner.o
// RUN: %ompforge sim clang -fopenmp --offload-arch=gfx90a -O3 -c %s -DHELPER -o %t.helper.o
// RUN: %sim-run gfx90a %s %t.owner.o %t.helper.o

#include "../Inputs/expect.h"

#pragma omp declare target
void bump(int *counts, int index);
int count_once(int index, int length);

#if defined OWNER
int count_once(int index, int length) {
  int counts[64];
  counts[index] = 99;
  __builtin_memset(counts, 0, length * sizeof(int));
  bump(counts, index);
  return counts[index];
}
#elif defined HELPER
void bump(int *counts, int index) { counts[index]++; }
#endif
#pragma omp end declare target

#if !defined OWNER && !defined HELPER
int main(int count, char **arguments) {
  int result;
#pragma omp target map(from : result)
  result = count_once(5, 64 * count);
  EXPECT(result == 1);
}
#endif
