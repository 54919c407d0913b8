// The plugin's own passes are suspects too. The runtime's loop calls stand in for what a test needs.
//
// RUN: rm -rf %t && mkdir %t && cd %t && cp %s program.c
// RUN: %ompforge bisect --test 'grep -q "call.*__kmpc_for_static_init" program.ll' \
// RUN:   --build '"$OMPFORGE" cc clang -fopenmp --offload-arch=gfx90a --offload-device-only -O0 -S -emit-llvm program.c -o program.ll' \
// RUN:   | FileCheck %s
// CHECK:      pass: omp-{{spmd|loops}}
// CHECK-NEXT: function: twice:[[#@LINE+5]] (
// CHECK-NEXT: in: the compile of program.c for gfx90a
// RUN: not diff bisect-result/before.ll bisect-result/after.ll > /dev/null

void twice(int *values) {
#pragma omp target teams distribute parallel for map(values[ : 99])
  for (int i = 0; i < 99; i++)
    values[i] *= 2;
}
