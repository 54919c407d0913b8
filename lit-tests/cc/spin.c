// --spin asks the driver to poll after a launch, and is harmless where there is no driver.
//
// RUN: %host-ir sm_90 %s | FileCheck %s --check-prefix=DEFAULT
// RUN: env OMPFORGE_OPTIONS=spin %sim-run sm_90 %s
// DEFAULT-NOT: SetFlags
//
// It asks once for each GPU that a kernel runs on, and keeps the context's other flag.
//
// RUN: rm -rf %t && mkdir %t && cd %t && %S/../extract/Inputs/build-driver
// DEFINE: %{run} = env THREE_GPUS=1 LD_LIBRARY_PATH=%t/driver ./program | FileCheck %s --implicit-check-not=GPU
// RUN: %ompforge cc --spin clang -fopenmp -O2 --offload-arch=sm_90 -DSTAND_IN -c %s -o spin.o
// RUN: %stock-cc --offload-arch=sm_90 spin.o -o program && %{run}
// CHECK:      GPU 2 gets flags 0x11
// CHECK-NEXT: GPU 0 gets flags 0x11

static int launch(int gpu) {
  int ran = 0;
#pragma omp target map(ran) device(gpu)
  ran = 1;
  return ran;
}

int main(void) {
#ifdef STAND_IN
  launch(2), launch(2), launch(0), launch(2);
#else
  return !launch(0);
#endif
}
