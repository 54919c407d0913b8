// ptxas ignores -maxrregcount in a kernel with launch bounds, which every OpenMP kernel has, unless it is told not to.
//
// DEFINE: %{build} = %cc -O2 --offload-arch=sm_90 %s -o %t.o
// RUN: %{build} -c && %ompforge report --json %t.o | FileCheck %s --check-prefix=FREE
// RUN: %{build} -c -Werror -Xcuda-ptxas -maxrregcount=32 && %ompforge report --json %t.o | FileCheck %s
// FREE:  "registers": {{[5-9][0-9]|[0-9][0-9][0-9]}},
// CHECK: "registers": 32,
//
// RUN: %{build} -fPIC -shared -foffload-lto -Xcuda-ptxas --maxrregcount -Xcuda-ptxas 32 2> %t.messages
// RUN: %if llvm19 %{ %ompforge report --json %t.o | FileCheck %s %} \
// RUN:   %else %{ FileCheck %s --check-prefix=LTO < %t.messages %}
// LTO: ompforge: warning: -maxrregcount will not hold: with -foffload-lto, clang {{2[0-3]}} passes no option to ptxas
//
// RUN: %ompforge cc --dry-run clang -fopenmp --offload-arch=sm_90 -c %s --ptxas-path=/bin/true \
// RUN:   -Xcuda-ptxas -maxrregcount=32 2>&1 | FileCheck %s --check-prefix=OLD
// OLD:     ompforge: warning: -maxrregcount will not hold: /bin/true has no --override-directive-values
// OLD-NOT: --override-directive-values

enum { HELD = 24 };

void mix(double *x, int n) {
#pragma omp target teams distribute parallel for is_device_ptr(x)
  for (int i = 0; i < n; i++) {
    double held[HELD];
#pragma unroll
    for (int k = 0; k < HELD; k++) held[k] = x[i + k * n];
    for (int round = 0; round < n; round++)
#pragma unroll
      for (int k = 0; k < HELD; k++) held[k] *= held[(k + 5) % HELD];
#pragma unroll
    for (int k = 0; k < HELD; k++) x[i + k * n] = held[k];
  }
}
