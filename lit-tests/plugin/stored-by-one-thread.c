// Every thread reads what one of them stored. LLVM's openmp-opt alone gives each its own value instead,
// or drops the call that stores. That must not happen in a device link without the plugin either.
//
// RUN: %sim-run sm_90,gfx90a %s
// RUN: %sim-run sm_90,gfx90a -O1 -foffload-lto %s
// RUN: %ompforge sim clang -fopenmp --offload-arch=gfx90a -O2 -c %s -o %t.amd.o
// RUN: %ompforge sim --disable=all clang -fopenmp --offload-arch=gfx90a -O2 %t.amd.o -o %t && %t
// RUN: %ompforge sim clang -fopenmp --offload-arch=sm_90 -foffload-lto -O3 -c %s -o %t.nvidia.o
// RUN: %ompforge sim --disable=all clang -fopenmp --offload-arch=sm_90 -foffload-lto -O3 %t.nvidia.o -o %t && %t

#include "../Inputs/expect.h"

__attribute__((noinline)) static void fill(int *array, int length, int first) {
  for (int i = 0; i < length; i++) array[i] = first + i;
}

int main(int count, char **arguments) {
  int seen[64], last = -1, sum = 0;
#pragma omp target teams num_teams(1) map(from : seen)
  {
    int chosen;
#pragma omp parallel num_threads(64)
    {
      int thread = omp_get_thread_num(), mine = 7 * thread + count;
      if (thread == 5) chosen = mine;
#pragma omp barrier
      seen[thread] = chosen;
    }
  }
  for (int thread = 0; thread < 64; thread++) EXPECT(seen[thread] == 36);

#pragma omp target teams distribute parallel for lastprivate(last) map(last) reduction(+ : sum)
  for (int i = 0; i < 406 + count; i++) last = i, sum++;
  EXPECT(last == 406 && sum == 407);

#pragma omp target teams distribute map(from : seen)
  for (int row = 0; row < 4; row++) {
    int left[16], right[16];
    fill(left, 15 + count, row), fill(right, 15 + count, 1);
#pragma omp parallel for
    for (int i = 0; i < 16; i++) seen[16 * row + i] = left[15 - i] + right[i];
  }
  for (int i = 0; i < 64; i++) EXPECT(seen[i] == 16 + i / 16);
}
