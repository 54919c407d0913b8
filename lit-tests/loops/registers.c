// A kernel with no inner loop loses the bound on its block, which would make ptxas take more registers than it
// needs. One that searches gets a limit, and an option overrides either.
//
// RUN: %cc -O3 --offload-arch=sm_90 --offload-device-only -S %s -o - | FileCheck %s --check-prefixes=CHECK,DEFAULT
// RUN: %ompforge cc --registers 40@heavy --registers 255@wide --threads 128@heavy clang -fopenmp -O3 --offload-arch=sm_90 \
// RUN:   --offload-device-only -S %s -o - | FileCheck %s --check-prefixes=CHECK,NAMED
// RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=REMARK
// RUN: %sim-run-rewritten 5 sm_90 %s
// RUN: env OMPFORGE_OPTIONS='fatal-faults;threads=64' %sim-run-rewritten 5 sm_90 %s
// RUN: not %ompforge cc --threads 100 clang --version 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: '100' is not N or N@FUNCTION[:LINE], where N is 64, 128, 256 or 512

enum { N = 300 };
static double a[N + 20];

// CHECK-LABEL: .entry {{.*}}_heavy_l{{[0-9]+}}(
// DEFAULT-NOT: .max
// NAMED:       .maxntid 128
// NAMED-NEXT:  .maxnreg 40
// CHECK:       {{^[{]}}
// REMARK: registers.c:[[#@LINE+2]]:{{.*}} up to 256 threads, each with as few registers as ptxas finds enough [OF118]
void heavy(void) {
#pragma omp target teams distribute parallel for map(a)
  for (int i = 0; i < N; i++)
    a[i] = 8 / (a[i] + 4);
}

// CHECK-LABEL: .entry {{.*}}_inner_loop_l{{[0-9]+}}(
// CHECK:       .maxntid 256
// CHECK-NEXT:  {{^[{]}}
void inner_loop(int count) {
#pragma omp target teams distribute parallel for map(a)
  for (int i = 0; i < N; i++)
    for (int j = 0; j < count; j++)
      a[i] += 1 / a[i];
}

// So large a team fits only with the bound.
// CHECK-LABEL: .entry {{.*}}_wide_l{{[0-9]+}}(
// CHECK:       .maxntid 1024
// NAMED-NEXT:  .maxnreg 64
// CHECK-NEXT:  {{^[{]}}
void wide(void) {
#pragma omp target teams distribute parallel for map(a) thread_limit(1024)
  for (int i = 0; i < N; i++)
    a[i] = 5 / a[i];
}

// CHECK-LABEL: .entry {{.*}}_search_l{{[0-9]+}}(
// CHECK-NOT:   .max
// CHECK:       {{^[{]}}
void search(int *next, int *ends) {
#pragma omp target teams distribute parallel for map(next[:4], ends[:4])
  for (int i = 0; i < 4; i++)
    for (ends[i] = i; next[ends[i]] >= 0;)
      ends[i] = next[ends[i]];
}

// 32 would spill.
// CHECK-LABEL: .entry {{.*}}_many_loads_l{{[0-9]+}}(
// CHECK:       .maxnreg 64
double many_loads(double *v) {
  double sum = 0;
#pragma omp target teams distribute parallel for map(v[:N + 20]) reduction(+ : sum)
  for (int i = 0; i < N; i++)
    sum += v[i] * v[i + 1] + v[i + 2] * v[i + 3] + v[i + 4] * v[i + 5] + v[i + 6] * v[i + 7] + v[i + 8] * v[i + 9];
  return sum;
}

int main(void) {
  int next[] = {2, -1, 1, 0}, ends[4];
  heavy(), inner_loop(1), wide(), search(next, ends);
  for (int i = N; i < N + 20; i++)
    a[i] = 2;
  return many_loads(a) != N * 20 || ends[0] != 1 || ends[3] != 1;
}
