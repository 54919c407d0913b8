// NVIDIA's printf, heap and assert.
//
// RUN: %ompforge sim --stock clang -fopenmp --offload-arch=sm_90 -O2 -g %s -o %t
// RUN: not %t 2>&1 | FileCheck %s --check-prefixes=CHECK,SMALL
// RUN: not env LIBOMPTARGET_HEAP_SIZE=20000000 %t 2>&1 | FileCheck %s --check-prefixes=CHECK,LARGE

#include <assert.h>
#include <stdio.h>

// Debian builds LLVM 21's runtime for a GPU C library that it does not ship.
#if __clang_major__ == 21 && defined(__NVPTX__)
#pragma omp begin declare target
void __assert_fail_internal(const char *, const char *, const char *, unsigned, const char *);
void __assert_fail(const char *text, const char *file, unsigned line, const char *function) {
  __assert_fail_internal(text, 0, file, line, function);
  __builtin_unreachable();
}
#pragma omp end declare target
#endif
#include <stdlib.h>

int main(int argc, char **argv) {
#pragma omp target
  {
    // CHECK: [  -1|2.50|10000000000|text|x|100%|007]
    printf("[%4d|%.2f|%ld|%s|%c|100%%|%0*d]\n", -argc, 2.5f, 10000000000, "text", 'x', 3, 7);

    // SMALL: first 1, second 0, after free 1
    // LARGE: first 1, second 1, after free 1
    void *volatile first = malloc(5 << 20), *volatile second = malloc(5 << 20);
    free(first);
    void *volatile third = malloc(5 << 20);
    printf("first %d, second %d, after free %d\n", first != 0, second != 0, third != 0);

    // CHECK: Assertion `argc == 2` failed
    // CHECK-NEXT: error: trap
    assert(argc == 2); // CHECK-NEXT: in __omp_offloading_{{.*}}_main_l
  }
}
