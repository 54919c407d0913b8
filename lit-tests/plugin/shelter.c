// openmp-opt skips rewritten kernels and plain functions, which keep their own attributes. It still
// works on a kernel that stays as it was, and on what that one calls.
//
// RUN: %device-ir gfx90a -Os %s | FileCheck %s
// RUN: %cc --offload-arch=sm_90 -O3 -Rpass=openmp-opt -gline-tables-only -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REMARK

#include <omp.h>

// CHECK-DAG: define {{.*}} @plain({{.*}} #[[PLAIN:[0-9]+]]
// CHECK-DAG: attributes #[[PLAIN]] = { {{[a-z ]*}}noinline {{([a-z]+ )*}}optsize {{.*}}"ompforge-sheltered"
__attribute__((noinline)) int plain(int value) { return 3 * value; }

// CHECK-DAG: define {{.*}} @shared_with_kept({{.*}} #[[EXPOSED:[0-9]+]]
// CHECK-DAG: attributes #[[EXPOSED]] = { {{.*}}"no-trapping-math"="true" "stack-protector
__attribute__((noinline)) int shared_with_kept(int value) { return 5 * value; }

// CHECK-NOT: optnone
void both(int *a, int n) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) a[i] = plain(i) + shared_with_kept(i);

  // REMARK: Replaced globalized variable with 8 bytes of shared memory. [OMP111]
#pragma omp target
  {
    a[0] = n;
    __asm__ volatile("");
#pragma omp parallel
    a[omp_get_thread_num()] = shared_with_kept(n);
  }
}
