; The optimizer may run between this pass and the back end. It must not split @pair into variables without
; addresses, nor fold the lookup of @dyn into the function.
; RUN: %opt -passes='omp-lds,default<O3>' -S %s -o %t.ll
; RUN: %ompforge check-lds %t.ll | FileCheck %s

; CHECK: k: 12 bytes
; CHECK-NEXT: 0..8 pair
; CHECK-NEXT: 8..12 flag
; CHECK-NEXT: dynamic
; CHECK-NEXT: kernels: 1, faults: 0

target triple = "amdgcn-amd-amdhsa"

@pair = internal addrspace(3) global { i32, i32 } poison, align 4
@flag = internal addrspace(3) global i32 poison, align 4
@dyn = external addrspace(3) global [0 x i8], align 4

define void @f(i32 %n) noinline {
  store i32 %n, ptr addrspace(3) @pair
  store i32 %n, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @pair, i32 4)
  store volatile i32 %n, ptr addrspace(3) @dyn
  store volatile i32 %n, ptr addrspace(3) @flag
  ret void
}
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  call void @f(i32 %n)
  %a = load i32, ptr addrspace(3) @pair
  %b = load i32, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @pair, i32 4)
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(1) %out
  ret void
}
