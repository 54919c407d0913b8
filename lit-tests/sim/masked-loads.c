// LLVM's vectorizer reads neighbours with a gap by one masked load, in shared memory too.
//
// UNSUPPORTED: llvm19, llvm20, llvm21
// RUN: %device-ir sm_90 %s | FileCheck %s
// RUN: %sim-run sm_90 %s
//
// CHECK: @llvm.masked.load

#include "../Inputs/expect.h"

typedef _Bool Mask __attribute__((ext_vector_type(4)));
typedef int Four __attribute__((ext_vector_type(4)));

int main(int count, char **words) {
  int sum = 0;
#pragma omp target teams num_teams(1) map(sum)
  {
    int shared[3];
#pragma omp parallel for
    for (int i = 0; i < 3; i++) shared[i] = count << i;
    Four all = __builtin_masked_load((Mask){1, 1, count, count - 1}, shared + count - 1, (Four){0, 0, 0, 8});
    sum = all.x + all.y + all.z + all.w;
  }
  EXPECT(sum == 15);
}
