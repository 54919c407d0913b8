// A loop sees what its calls wrote in the round before. LLVM's openmp-opt alone loses those writes.
//
// RUN: %device-ir sm_90 %s -mllvm -print-before=openmp-opt 2>%t.dump | FileCheck %s --check-prefix=FINAL
// RUN: FileCheck %s --input-file=%t.dump
// RUN: %sim-run sm_90,gfx90a %s
// RUN: %sim-run sm_90 -O1 -foffload-lto %s

#include "../Inputs/expect.h"

// FINAL-NOT: call {{.*}} @ompforge_shield

__attribute__((noinline)) static void advance(int *value) { *value += 2; }
__attribute__((noinline)) static int next(int value) { return value + 2; }

// CHECK-LABEL: define {{.*}} @by_address(
// CHECK:       call void @ompforge_shield(i32 1)
int by_address(int rounds) {
  int value = 1, sum = 0;
  for (int round = 0; round < rounds; round++) sum += value, advance(&value);
  return sum;
}

// CHECK-LABEL: define {{.*}} @by_value(
// CHECK-NOT:   @ompforge_shield(
// CHECK:       ret i32
int by_value(int rounds) {
  int value = 1, sum = 0;
  for (int round = 0; round < rounds; round++) sum += value, value = next(value);
  return sum;
}

int main(int count, char **arguments) {
  int rounds = count + 4, sums[4], threads = 0;
#pragma omp target teams distribute parallel for map(from : sums[ : 3])
  for (int i = 0; i < 3; i++) sums[i] = i ? by_address(rounds) : by_value(rounds);
#pragma omp target map(from : sums[3 : 1])
  {
    int value = 1, sum = 0, round = 0;
    do sum += value, advance(&value);
    while (++round < rounds);
    sums[3] = sum;
  }
  for (int i = 0; i < 4; i++) EXPECT(sums[i] == 25);

  // The shuffles of a reduction are such a loop, and here every thread starts from a constant.
#pragma omp target parallel num_threads(40) reduction(+ : threads)
  threads++;
  EXPECT(threads == 40);
}
