// With the bare flag, a module that openmp-opt could miscompile at the device link says what to add.
//
// DEFINE: %{bare} = %stock-cc -fpass-plugin=%plugin -O3 --offload-device-only -c -emit-llvm %s -o %t
// RUN: %{bare} --offload-arch=gfx90a 2>&1 | FileCheck %s
// RUN: %{bare} --offload-arch=sm_90 -foffload-lto 2>&1 | FileCheck %s

// No link optimizes these again, or it has the plugin, or no local's address reaches a call.
// RUN: %{bare} --offload-arch=sm_90 2>&1 | count 0
// RUN: env OMPFORGE_IN_DEVICE_LINK=1 %{bare} --offload-arch=gfx90a 2>&1 | count 0
// RUN: %cc -O3 --offload-arch=gfx90a -c %s -o %t 2>&1 | count 0
// RUN: %{bare} --offload-arch=gfx90a -Dnoinline=always_inline 2>&1 | count 0

// CHECK: warning: {{.*}} build with 'ompforge cc', or add -{{.*}}load-pass-plugin={{.*}} [OF403]

__attribute__((noinline)) static void advance(int *value) { *value += 2; }

void sum_up(int *sum, int rounds) {
#pragma omp target map(sum[ : 1])
  for (int value = 1; rounds--; advance(&value)) *sum += value;
}
