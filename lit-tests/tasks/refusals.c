// A task stays with the runtime if it could change a setting for its parent, or would fill the stack.
//
// RUN: %remarks sm_90 %s | FileCheck %s --implicit-check-not=OF130 --implicit-check-not=OF100

#include <omp.h>

void elsewhere(void);
#pragma omp declare target(elsewhere)

void refused(int *out) {
#pragma omp target
  // CHECK: refusals.c:[[#@LINE+1]]:{{.*}} a task needs the device runtime{{.*}} [OF202]
#pragma omp task
  omp_set_num_threads(2);

#pragma omp target
  // CHECK: refusals.c:[[#@LINE+1]]:{{.*}} [OF202]
#pragma omp task
  elsewhere();

#pragma omp target map(out[:1])
  {
    int large[5000] = {0};
    // CHECK: refusals.c:[[#@LINE+1]]:{{.*}} [OF202]
#pragma omp task firstprivate(large)
    *out = large[*out];
  }
}
