// A wrong pass, built here and installed nowhere, breaks one of two kernels.
//
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: sh -c 'clang++ -shared -fPIC -fno-rtti -DNDEBUG -I"$(llvm-config --includedir)" "$0" -o wrong.so' %S/Inputs/miscompile.cpp
// RUN: cp %s program.c
// RUN: %ompforge bisect --test ./program \
// RUN:   --build '"$OMPFORGE" sim clang -fopenmp --offload-arch=sm_90 -O2 -fpass-plugin=./wrong.so program.c -o program' \
// RUN:   2> progress | FileCheck %s
// CHECK:      pass: Miscompile (number
// CHECK-NEXT: function: broken:[[#@LINE+21]] (__omp_offloading_
// CHECK-NEXT: in: the compile of program.c for sm_90
// CHECK-NEXT: effect: the test fails; see bisect-result/failure.log
//
// RUN: grep 'mul.* 7001' bisect-result/before.ll
// RUN: grep 'mul.* 7002' bisect-result/after.ll
// RUN: grep 'got 14004' bisect-result/failure.log
// RUN: FileCheck %s --check-prefix=PROGRESS < progress
// PROGRESS: with all {{[0-9]+}} passes the test fails
// PROGRESS: with the first 0 the test passes
// PROGRESS: candidates, about {{[0-9]+}} more builds

#include <stdio.h>

static int sound(int value) {
#pragma omp target map(value)
  value *= 2;
  return value;
}

static int broken(int value) {
#pragma omp target map(value)
  value *= 7001;
  return value;
}

int main(void) {
  int result = broken(sound(1));
  printf("got %d\n", result);
  return result != 14002;
}
