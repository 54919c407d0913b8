// The host polls for a kernel's end before it lets the driver put it to sleep.
// A small result comes back through pinned memory.
// All objects share one copy of that code, which suits any processor and never calls the loader.
//
// RUN: %host-ir sm_90 %s -Xarch_host -march=x86-64-v4 | FileCheck %s --check-prefix=IR --implicit-check-not=@dlsym
// IR:      @llvm.global_ctors = {{.*}} i32 102, ptr @[[INSTALL:ompforge_[0-9a-f]*_install]],
// IR:      define linkonce_odr hidden void @[[INSTALL]]() {{.*}}#[[BASELINE:[0-9]+]]
// IR:      attributes #[[BASELINE]] = {{.*}} "target-cpu"="x86-64" "target-features"=
//
// RUN: rm -rf %t && mkdir %t && cd %t && %S/../extract/Inputs/build-driver
// DEFINE: %{run} = env BUSY_POLLS=1 LD_LIBRARY_PATH=%t/driver
// RUN: %cc -O2 --offload-arch=sm_90 %s -o program
// RUN: %{run} ./program | FileCheck %s --check-prefix=POLLS
// RUN: %{run} OMP_WAIT_POLICY=active BUSY_POLLS=2000000 ./program | FileCheck %s --check-prefix=POLLS
// RUN: %cc -O0 -g -no-pie -fno-pic -Xarch_host -mcmodel=large --offload-arch=sm_90 %s -o plain
// RUN: %{run} ./plain | FileCheck %s --check-prefix=POLLS
// POLLS:      wait finds the kernel done
// POLLS-NEXT: wait finds the kernel done
// POLLS-NEXT: pinned copy finds the kernel done
// POLLS-NEXT: {{^}}copy finds the kernel done
//
// It sleeps for a kernel that goes on, and when it is told to.
//
// RUN: %{run} BUSY_POLLS=1000000000000 ./program | FileCheck %s --check-prefix=SLEEPS
// RUN: %{run} OMP_WAIT_POLICY=" PASSIVE" ./program | FileCheck %s --check-prefix=SLEEPS
// RUN: env OMPFORGE_OPTIONS=disable=all %cc --offload-arch=sm_90 %s -o disabled
// RUN: %{run} ./disabled | FileCheck %s --check-prefix=SLEEPS
// SLEEPS:      wait sleeps
// SLEEPS-NEXT: wait sleeps
// SLEEPS-NEXT: {{^}}copy sleeps
// SLEEPS-NEXT: {{^}}copy sleeps
//
// A library that the program starts with serves all, a stock one too. One that may be closed changes nothing.
//
// RUN: %cc -shared -fPIC --offload-arch=sm_90 -Dmain=first %s -o first.so
// RUN: %cc -shared -fPIC --offload-arch=sm_90 %s -o second.so
// RUN: %stock-cc -shared -fPIC --offload-arch=sm_90 %s -o stock.so
// RUN: clang -DLOADER %s -o loader && clang -DLOADER %s -Wl,--no-as-needed ./first.so -o linked
// LLVM 21's libomptarget, which 20 is tested with too, crashes by itself once one of two libraries is closed.
// RUN: %if !llvm20 && !llvm21 %{ %{run} ./linked ./stock.so | FileCheck %s --check-prefixes=POLLS,LATER %}
// RUN: %{run} ./loader ./second.so ./stock.so ./second.so | FileCheck %s --check-prefix=CLOSED
// LATER-COUNT-4:   finds the kernel done
// CLOSED-COUNT-12: sleeps
//
// A constructor may wait for a launch in another thread. LLVM 23's own runtimes deadlock there.
//
// RUN: %cc -shared -fPIC --offload-arch=sm_90 -DCONSTRUCTOR %s -o early.so
// RUN: %if !llvm23 %{ %{run} timeout 60 ./loader ./early.so %}

#ifdef LOADER
#include <dlfcn.h>

__attribute__((weak)) int first(void);

int main(int argc, char **argv) {
  if (first)
    first();
  for (int i = 1; i < argc; i++) {
    void *library = dlopen(argv[i], RTLD_NOW);
    if (((int (*)(void))dlsym(library, "main"))())
      return 1;
    dlclose(library);
  }
}
#else
#ifdef CONSTRUCTOR
__attribute__((constructor)) static void start(void) {
  int number = 0;
#pragma omp target update to(number)
#pragma omp parallel num_threads(2)
#pragma omp masked filter(1)
#pragma omp target firstprivate(number)
  number++;
}
#endif

int main(void) {
  for (int i = 0; i < 2; i++) {
#pragma omp target firstprivate(i)
    i++;
  }
  // The stand-in runs no kernel here, so the device's copies keep their values.
  static int small[3], large[100000];
  small[2] = 5, large[99999] = 6;
#pragma omp target enter data map(to : small, large)
  small[2] = large[99999] = 0;
#pragma omp target map(always, from : small)
  small[0]++;
#pragma omp target map(always, from : large)
  large[0]++;
  return small[2] != 5 || large[99999] != 6;
}
#endif
