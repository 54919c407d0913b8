// Each obstacle is named at its line, and the kernel keeps its code.
//
// RUN: %remarks gfx90a %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=remark:
// RUN: %raw-ir gfx90a %s | opt -S > %t.ll
// RUN: %opt -passes=omp-spmd -S %t.ll | llvm-diff %t.ll -

#include <omp.h>

void elsewhere(void);
#pragma omp declare target(elsewhere)

void nested_call(void) {
#pragma omp target teams
#pragma omp parallel
#pragma omp parallel
  // REMARK: refusals.c:[[@LINE+1]]:{{.*}} 'elsewhere' may use the runtime in a nested{{.*}} [OF201]
  elsewhere();
}

void changes_settings(int *out) {
#pragma omp target teams map(out[:1])
  {
    // REMARK: refusals.c:[[@LINE+1]]:{{.*}} 'omp_set_num_threads' needs the device runtime's {{.*}} [OF202]
    omp_set_num_threads(3);
#pragma omp parallel
    out[omp_get_thread_num()] = 1;
  }
}

void assembly(int *out) {
#pragma omp target teams map(out[:1])
  {
    // REMARK: refusals.c:[[@LINE+1]]:{{.*}} uses GPU intrinsics or inline assembly{{.*}} [OF203]
    __asm__ volatile("");
#pragma omp parallel
    out[omp_get_thread_num()] = 1;
  }
}
