// The back end must see the new launch bounds, not those that it read before the passes ran.
//
// RUN: %cc -O3 --offload-arch=sm_90 --offload-device-only -S %s -o - | FileCheck %s
//
// CHECK-DAG: .maxntid 256
// CHECK-DAG: .maxnreg 32

void scale(float *x, int n) {
#pragma omp target teams distribute parallel for is_device_ptr(x)
  for (int i = 0; i < n; i++) x[i] *= 2;
}
