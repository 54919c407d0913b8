; RUN: %opt-twice -passes=omp-fp-strict -mtriple=nvptx64-nvidia-cuda %s | FileCheck %s --check-prefixes=CHECK,NVIDIA
; RUN: %opt-twice -passes=omp-fp-strict -mtriple=amdgcn-amd-amdhsa %s | FileCheck %s --check-prefixes=CHECK,AMD

; Host code, and device code without the option, stay as they are.
; RUN: %opt -passes=omp-fp-strict -mtriple=x86_64-pc-linux-gnu -S %s | FileCheck %s --check-prefix=KEPT
; RUN: %opt -passes=ompforge -mtriple=nvptx64-nvidia-cuda -S %s | FileCheck %s --check-prefix=KEPT
; KEPT: call fast double @llvm.fmuladd
; KEPT: fdiv arcp afn float

; CHECK-LABEL: define double @multiply_add
; NVIDIA-NEXT: [[PRODUCT:%.*]] = call double @llvm.nvvm.mul.rn.d(double %a, double %b)
; AMD-NEXT:    [[LOOSE:%.*]] = fmul double %a, %b
; AMD-NEXT:    [[PRODUCT:%.*]] = call double @llvm.arithmetic.fence.f64(double [[LOOSE]])
; CHECK-NEXT:  fadd double [[PRODUCT]], %c
define double @multiply_add(double %a, double %b, double %c) #0 {
  %r = call fast double @llvm.fmuladd.f64(double %a, double %b, double %c)
  ret double %r
}

; CHECK-LABEL: define float @approximations
; CHECK-NEXT:  %q = fdiv float %x, %y{{$}}
; CHECK-NEXT:  call float @llvm.sqrt.f32(float %q)
define float @approximations(float %x, float %y) #0 {
  %q = fdiv arcp afn float %x, %y, !fpmath !0
  %r = call afn float @__nv_sqrtf(float %q)
  ret float %r
}

; CHECK-LABEL: define <2 x float> @vectors
; CHECK:       [[PRODUCT:%.*]] = call <2 x float> @llvm.arithmetic.fence.v2f32
; CHECK-NEXT:  fsub <2 x float> [[PRODUCT]], %a
define <2 x float> @vectors(<2 x float> %a) {
  %p = fmul contract <2 x float> %a, %a
  %r = fsub contract <2 x float> %p, %a
  ret <2 x float> %r
}

; The source asked for this one, and the host computes it the same way.
; CHECK-LABEL: define double @written_fma
; CHECK-NEXT:  call double @llvm.fma.f64
define double @written_fma(double %a) {
  %r = call double @llvm.fma.f64(double %a, double %a, double %a)
  ret double %r
}

; CHECK-LABEL: define double @__nv_library
; CHECK-NEXT:  fmul contract double
define double @__nv_library(double %a) {
  %r = fmul contract double %a, %a
  ret double %r
}

declare float @__nv_sqrtf(float)

; CHECK-NOT: unsafe-fp-math
; CHECK-NOT: preserve-sign
attributes #0 = { "unsafe-fp-math"="true" "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
!0 = !{float 2.5}
