// The back end must see the new launch bounds, not those that it read before the passes ran.
//
// RUN: %cc -O3 --offload-arch=sm_90 --offload-device-only -S %s -o - | FileCheck %s
//
// CHECK-DAG: .maxntid 256
// CHECK-DAG: .maxnreg 64

float scale(float *x, int n) {
  float sum = 0;
#pragma omp target teams distribute parallel for is_device_ptr(x) reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += x[i] *= 2;
  return sum;
}
