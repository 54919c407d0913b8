// Even under -ffast-math, nothing is fused or approximated by the back ends or by ptxas.
//
// DEFINE: %{ptx} = clang -fopenmp --offload-arch=sm_90 -O3 -ffast-math --offload-device-only -S %s -o
// RUN: %ompforge cc %{ptx} %t.loose.ptx
// RUN: %ompforge cc --fp-strict %{ptx} %t.strict.ptx
// RUN: FileCheck %s --check-prefix=LOOSE-PTX < %t.loose.ptx
// RUN: FileCheck %s --check-prefix=STRICT-PTX --implicit-check-not=approx --implicit-check-not=fma. < %t.strict.ptx
// RUN: ptxas -c -arch=sm_90 %t.strict.ptx -o %t.cubin
// RUN: cuobjdump -sass -fun multiply_add %t.cubin | FileCheck %s --check-prefix=SASS --implicit-check-not=DFMA
// LOOSE-PTX: fma.rn.f64
// LOOSE-PTX: approx
// STRICT-PTX-DAG: mul.rn.f64
// STRICT-PTX-DAG: div.rn.f32
// STRICT-PTX-DAG: sqrt.rn.f32
// SASS: DMUL
// SASS: DADD
//
// RUN: %device-ir gfx90a %s -ffast-math | llc -fp-contract=fast | FileCheck %s --check-prefix=LOOSE-AMD
// RUN: env OMPFORGE_OPTIONS=fp-strict %device-ir gfx90a %s -ffast-math | llc -fp-contract=fast \
// RUN:   | FileCheck %s --check-prefix=STRICT-AMD --implicit-check-not='{{v_fmac?_f64}}'
// LOOSE-AMD: v_fma{{c?}}_f64
// STRICT-AMD: v_mul_f64
// STRICT-AMD: v_add_f64
// STRICT-AMD: v_div_fixup_f32

#include <math.h>

#pragma omp begin declare target
double multiply_add(double a, double b, double c) { return a * b + c; }
float root_of_ratio(float x, float y) { return sqrtf(x / y); }
#pragma omp end declare target
