// Every check hangs on one variable, a tail call stays one, and code that cannot observe gets none.
//
// RUN: %host-ir sm_90 %s | FileCheck %s
// RUN: %host-ir gfx90a %s | FileCheck %s --check-prefix=NONE
// RUN: %host-ir sm_90 %s -Xarch_host -pg | FileCheck %s --check-prefix=NONE
// NONE-NOT: {{_watch|_aware}}

#include <math.h>
#include <omp.h>

// CHECK-LABEL: define {{.*}} @quiet(
// CHECK-NOT:   ompforge
// CHECK:       ret double
double quiet(double *x) { return *x = exp(*x); }

// CHECK-LABEL: define {{.*}} @two_clocks(
// CHECK:       load atomic i32, ptr @[[RUNTIME:ompforge_[0-9a-f]+_]]watch monotonic
// CHECK:       call void @[[RUNTIME]]drain()
// CHECK:       call double @omp_get_wtime()
// CHECK-NEXT:  call double @omp_get_wtime()
double two_clocks(void) { return omp_get_wtime() - omp_get_wtime(); }

int other(int);

// CHECK-LABEL: define {{.*}} @forward(
// CHECK:       call i32 @[[RUNTIME]]caller_drains()
// CHECK:       call void @[[RUNTIME]]before_call(ptr @other.[[RUNTIME]]aware, ptr @other)
// CHECK:       musttail call i32 @other(
// CHECK-NEXT:  ret i32
int forward(int x) { __attribute__((musttail)) return other(x + 1); }

// CHECK-DAG: define weak hidden i1 @quiet.[[RUNTIME]]aware(
// CHECK-DAG: declare extern_weak i1 @other.[[RUNTIME]]aware(
