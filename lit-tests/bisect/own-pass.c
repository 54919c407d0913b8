// The plugin's own passes are suspects too. Only the second kernel's rewrite upsets this test.
//
// RUN: rm -rf %t && mkdir %t && cd %t && cp %s program.c
// RUN: %ompforge bisect --test '! grep "program.c:2[0-9].*OF100" remarks' \
// RUN:   --build '"$OMPFORGE" cc clang -fopenmp --offload-arch=gfx90a --offload-device-only -O0 -S -emit-llvm -Rpass=ompforge program.c 2> remarks' \
// RUN:   | FileCheck %s
// CHECK:      pass: omp-reduce
// CHECK-NEXT: function: sum:[[#@LINE+13]] (
// CHECK-NEXT: in: the compile of program.c for gfx90a
// RUN: grep -E 'call.*__kmpc_(nvptx_teams|gpu_xteam)_reduce' bisect-result/before.ll
// RUN: not grep 'call.*__kmpc_nvptx_teams_reduce' bisect-result/after.ll

void twice(int *values) {
#pragma omp target teams distribute parallel for map(values[ : 99])
  for (int i = 0; i < 99; i++)
    values[i] *= 2;
}

int sum(int *values) {
  int total = 0;
#pragma omp target teams distribute parallel for map(values[ : 99]) reduction(+ : total)
  for (int i = 0; i < 99; i++)
    total += values[i];
  return total;
}
