// Past 2^31 an unsigned counter is negative as an int, so its signed division must stay.
//
// RUN: %remarks sm_90 %s | FileCheck %s --implicit-check-not=OF111

void quotients(int *out, unsigned n, int divisor) {
#pragma omp target teams distribute parallel for is_device_ptr(out)
  for (unsigned i = 0; i < n; i++) out[i] = (int)i / divisor;
  // CHECK: .c:[[@LINE+1]]:{{.*}} [OF111]
#pragma omp target teams distribute parallel for is_device_ptr(out)
  for (unsigned i = 0; i < n; i++) out[i] = i / (unsigned)divisor;
}
