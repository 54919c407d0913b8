// --spin asks the driver to poll after a launch, and is harmless where there is no driver.
//
// RUN: env OMPFORGE_OPTIONS=spin %host-ir sm_90 %s | FileCheck %s
// RUN: %host-ir sm_90 %s | FileCheck %s --check-prefix=DEFAULT
// RUN: env OMPFORGE_OPTIONS=spin %sim-run sm_90 %s
//
// CHECK: cuDevicePrimaryCtxSetFlags_v2
// CHECK: call i32 @__tgt_target_kernel
// CHECK: call ptr @dlopen
// DEFAULT-NOT: dlopen

int main(void) {
  int ran = 0;
#pragma omp target map(ran)
  ran = 1;
  return !ran;
}
