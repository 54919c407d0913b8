// clang leaves this counter on the stack, where LLVM 19's atomics on NVIDIA silently do nothing.
//
// RUN: %remarks sm_90 %s | FileCheck %s
// RUN: %sim-run sm_90,gfx90a %s

int main(void) {
  enum { N = 100 };
  int out[N], wrong = 0;
#pragma omp target teams distribute parallel for map(from : out)
  for (int i = 0; i < N; i++) {
    // CHECK: [OF301]
    int count = i;
#pragma omp parallel
#pragma omp atomic
    count += 2;
    out[i] = count;
  }
  for (int i = 0; i < N; i++) wrong += out[i] != i + 2;
  return wrong;
}
