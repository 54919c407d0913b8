// A kernel has a second version for arrays that lie apart, which the host picks by their allocations, and for
// aligned ones.
//
// RUN: %device-ir sm_90 %s | FileCheck %s
// RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF151
// RUN: %ompforge sim --check clang -fopenmp --offload-arch=sm_90 -O2 %s -o %t
// RUN: %t

#include "../Inputs/expect.h"

#define LOOP(count, ...) PRAGMA(omp target teams distribute parallel for __VA_ARGS__) for (int i = 0; i < count; i++)
enum { N = 8, ROUNDS = 3 };

// The kernel names its second and third parameters, and keeps the total in a register.
// CHECK-LABEL: define {{.*}}_add_up_l
// CHECK:       store volatile i64 {{[1-9]}}
// CHECK:       {{%[^ ]*promoted[^ ]*}} = load i32
void add_up(int n, int *total, int *terms) {
  // REMARK: separate.c:[[#@LINE+1]]:{{.*}} if its arrays lie in different allocations{{.*}} [OF151]
  LOOP(1) for (int k = 0; k < n; k++) total[i] += terms[k];
}

// With scratch memory, and addresses that are the device's already.
int copy_and_read(int n, int *to, int *other) {
  int sum = 0;
  // REMARK: separate.c:[[#@LINE+1]]:{{.*}} [OF151]
  LOOP(n, is_device_ptr(to, other) reduction(+ : sum)) {
    to[i] += 1;
    sum += other[i];
  }
  return sum;
}

// CHECK-LABEL: define {{.*}}_fours_l
// CHECK:       and i64 %{{.*}}, 15
// CHECK:       load <4 x i32>
void fours(int n, long *sums, int *from) {
  // REMARK: separate.c:[[#@LINE+1]]:{{.*}} has wide loads or stores, if its arrays start on multiples of 16 bytes [OF151]
  LOOP(n) sums[i] = from[4 * i] + from[4 * i + 1] + from[4 * i + 2] + from[4 * i + 3];
}

// Neither fact would help.
void plain(int n, int *to, int *from) { LOOP(n) to[i] = from[i]; }

// Once the host has learnt a kernel, it launches it by itself.
static void check_sums(int *total, int *terms, int *whole) {
  int expected[2 * N];
  for (int i = 0; i < 2 * N; i++) expected[i] = whole[i] = i;
  int *own = total >= whole && total < whole + 2 * N ? expected + (total - whole) : &(int){*total};
#pragma omp target data map(whole[:2 * N]) map(total[:1])
  for (int round = 0; round < ROUNDS; round++) {
    add_up(N, total, terms);
    for (int k = 0; k < N; k++) *own += expected[terms - whole + k];
  }
  EXPECT(*total == *own);
}

int main(int count, char **words) {
  int *whole = malloc(2 * N * sizeof(int)), *alone = calloc(1, sizeof(int)), device = omp_get_default_device();
  check_sums(alone, whole, whole);
  check_sums(whole + 3, whole, whole);
  check_sums(whole + N, whole + N - 2, whole);

  int zeros[N] = {0}, *one = omp_target_alloc(sizeof zeros, device), *two = omp_target_alloc(sizeof zeros, device);
  omp_target_memcpy(one, zeros, sizeof zeros, 0, 0, device, omp_get_initial_device());
  omp_target_memcpy(two, zeros, sizeof zeros, 0, 0, device, omp_get_initial_device());
  for (int round = 0; round < ROUNDS; round++) EXPECT(copy_and_read(N, one, two) == 0);
  for (int round = 1; round <= ROUNDS; round++) EXPECT(copy_and_read(N, two, two) == round * N);

  long sums[3];
  for (int i = 0; i < 2 * N; i++) whole[i] = i;
#pragma omp target data map(to : whole[:2 * N]) map(sums)
  for (int start = 0; start < 3; start++) {
    fours(3, sums, whole + start);
#pragma omp target update from(sums)
    for (int i = 0; i < 3; i++) EXPECT(sums[i] == 4 * (4 * i + start) + 6);
  }

  // No legal program can tell which version runs. This one reaches one allocation through a pointer into another.
  int *first = calloc(N, sizeof(int)), *second = calloc(N, sizeof(int)), seen[2];
#pragma omp target data map(first[:N], second[:N])
  {
    long distance = (int *)omp_get_mapped_ptr(first, device) - (int *)omp_get_mapped_ptr(second, device);
    for (int round = 0; round < 2; round++) {
      int sum = 0;
      // REMARK: separate.c:[[#@LINE+1]]:{{.*}} [OF151]
      LOOP(N * count, reduction(+ : sum)) first[i] += 1, sum += second[distance + i];
      seen[round] = sum;
    }
  }
  EXPECT(seen[0] == N && seen[1] == N);
}
