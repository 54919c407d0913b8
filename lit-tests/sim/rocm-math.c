// With ROCm's device libraries, math functions link for AMD, and the libraries' own code runs in the simulator.
//
// DEFINE: %{rocm} = ROCM_PATH="$HOME/.local/share/ompforge/test-rocm"
// RUN: bash -c '%{rocm} "$@"' - %cc --offload-arch=gfx90a,gfx1100 -O2 %s -lm -o %t
// RUN: bash -c '%{rocm} "$@"' - %sim-run-rewritten 1 gfx90a,gfx1100 %s
// RUN: bash -c '%{rocm} "$@"' - %device-ir gfx90a %s | FileCheck %s
// CHECK: call {{.*}} @llvm.amdgcn.trig.preop.f64
//
// An active conda environment counts too. A folder that is named, but lacks them, is an error.
// RUN: bash -c 'CONDA_PREFIX="$HOME/.local/share/ompforge/test-rocm" "$@"' - %ompforge doctor --offload-arch=gfx90a clang \
// RUN:   | FileCheck %s --check-prefix=FOUND
// FOUND: ok ROCm's math library: {{.*}}ocml.bc
// RUN: not %cc --offload-arch=gfx90a --rocm-path=%t.none -c %s 2>&1 | FileCheck %s --check-prefix=NAMED
// NAMED: cannot find ROCm device library

#include "../Inputs/expect.h"
#include <math.h>

#define BOTH(name, ...) name(__VA_ARGS__), name##f(__VA_ARGS__)
#define ALL(x)                                                                                                         \
  BOTH(sin, x), BOTH(cos, x), BOTH(tan, x), BOTH(asin, 1 / (1 + x)), BOTH(atan2, x, 2), BOTH(exp, 1 / x),              \
      BOTH(expm1, -x), BOTH(log, x), BOTH(log10, x), BOTH(log1p, x), BOTH(pow, x, 0.75), BOTH(sqrt, x), BOTH(cbrt, x), \
      BOTH(hypot, x, 3), BOTH(tanh, x), BOTH(erf, x), BOTH(lgamma, 3 + x / 4), BOTH(fmod, x, 7), sin(x * 0x1p800),     \
      cos(x * 0x1p900)
enum { FUNCTIONS = 38, POINTS = 7 };

int main(void) {
  double points[POINTS] = {0.25, 1, 3.5, 97, 0x1.8p20, 0x1.4p40, 0x1.cp100}, results[POINTS][FUNCTIONS];
#pragma omp target teams distribute parallel for map(from : results)
  for (int i = 0; i < POINTS; i++) {
    double x = points[i], all[] = {ALL(x)};
    for (int f = 0; f < FUNCTIONS; f++) results[i][f] = all[f];
  }
  for (int i = 0; i < POINTS; i++) {
    double x = points[i], all[] = {ALL(x)};
    for (int f = 0; f < FUNCTIONS; f++) {
      int is_single = f % 2 && f < FUNCTIONS - 2;
      EXPECT(fabs(results[i][f] - all[f]) <= fabs(all[f]) * (is_single ? 2e-6 : 4e-15));
    }
  }
}
