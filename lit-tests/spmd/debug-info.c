// A converted kernel keeps its source lines and variables.
//
// RUN: %device-ir sm_90 %s -O0 -g | FileCheck %s
// RUN: %device-ir gfx90a %s -O0 -g | FileCheck %s
// RUN: %device-ir sm_90 %s -O1 -g --cuda-noopt-device-debug | FileCheck %s
// RUN: %device-ir gfx1100 %s -O1 -g | FileCheck %s
// RUN: %sim-run sm_90 %s -O0 -g

// CHECK:     _kernel_environment = {{.*}} { i8 0, i8 {{[01]}}, i8 3,
// CHECK:     define {{.*}} @__omp_offloading
// CHECK-DAG: store i32 4242, {{.*}} !dbg [[SEQUENTIAL:![0-9]+]]
// CHECK-DAG: xor i32 {{.*}}, 777, !dbg [[PARALLEL:![0-9]+]]

#include "../Inputs/expect.h"

int main(int count, char **arguments) {
  int out[101];
#pragma omp target teams num_teams(1)
  {
    // CHECK-DAG: !DILocalVariable(name: "scale", {{.*}}line: [[@LINE+1]],
    int scale = 3 * count;
    // CHECK-DAG: [[SEQUENTIAL]] = !DILocation(line: [[@LINE+1]],
    out[100] = 4242;
#pragma omp parallel for
    for (int i = 0; i < 100; i++) {
      // CHECK-DAG: !DILocalVariable(name: "mixed", {{.*}}line: [[@LINE+2]],
      // CHECK-DAG: [[PARALLEL]] = !DILocation(line: [[@LINE+1]],
      int mixed = scale * i ^ 777;
      out[i] = mixed;
    }
  }
  EXPECT(out[100] == 4242);
  for (int i = 0; i < 100; i++) EXPECT(out[i] == (3 * i ^ 777));
}
