// A name covers the function, its target regions and what they call, also after inlining.
//
// RUN: env OMPFORGE_OPTIONS=fp-strict=relax,exact %device-ir sm_90 %s | FileCheck %s
// RUN: env OMPFORGE_OPTIONS=fp-strict=relax,exact,typo %remarks sm_90 %s | FileCheck %s --check-prefix=REMARK
// REMARK-DAG: names 'typo', which is no device function of this file [OF602]
// REMARK-DAG: in grid::step is kept as written [OF600]
// REMARK-DAG: in exact is kept as written [OF600]

namespace grid {
double step(double x) { return x * 1.1 + 2; }

// CHECK-LABEL: define {{.*}}@__omp_offloading_{{.*}}relax
// CHECK-NOT:   fmuladd
// CHECK:       @llvm.nvvm.mul.rn.d({{.*}}1.100000e+00
// CHECK-NOT:   fmuladd
// CHECK:       {{^}}}
template <typename T> void relax(T *values) {
#pragma omp target teams distribute parallel for map(values[ : 99])
  for (int i = 0; i < 99; i++)
    values[i] = step(values[i]);
}
template void relax(double *);
} // namespace grid

static double exact(double x) { return x * 3.5 + 4; }

// CHECK-LABEL: define {{.*}}@__omp_offloading_{{.*}}mixed
// CHECK:       @llvm.nvvm.mul.rn.d({{.*}}3.500000e+00
// CHECK:       @llvm.fmuladd.f64({{.*}}5.500000e+00
void mixed(double x) {
#pragma omp target map(x)
  x = exact(x) * 5.5 + 6;
}
