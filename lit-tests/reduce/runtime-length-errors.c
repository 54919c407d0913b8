// What the front-end hook lets through is rewritten or is an error with its line.
//
// RUN: env OMPFORGE_OPTIONS=disable=all not %remarks sm_90 %s | FileCheck %s
// RUN: env OMPFORGE_OPTIONS=disable=omp-reduce not %remarks gfx90a %s -O0 | FileCheck %s
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: not %cc --offload-arch=sm_90 -save-temps -c %s 2>&1 | FileCheck %s --check-prefix=FRONT-END

void count(int *bins, int length) {
  // CHECK: runtime-length-errors.c:[[@LINE+2]]:{{.*}} error: {{.*}}run-time length works only {{.*}} [OF400]
  // FRONT-END: runtime-length-errors.c:[[@LINE+1]]:{{.*}} error: cannot generate code for reduction on array
#pragma omp target teams distribute parallel for reduction(+ : bins[:length])
  for (int i = 0; i < 1000; i++) bins[i % length]++;
}
