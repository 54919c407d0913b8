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

void unknown_task(void) {
#pragma omp target parallel
  // REMARK: refusals.c:[[@LINE+1]]:{{.*}} a task needs the device runtime{{.*}} [OF202]
#pragma omp task
  elsewhere();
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
