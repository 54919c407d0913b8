; A kernel reaches only its own row of somebody else's table, so the two pins do not overlap. The ids
; stay, and the new variable goes around the pins.
; RUN: %lds-lower %s %t.ll | FileCheck %s

; CHECK: k0: 12 bytes
; CHECK-NEXT: 0..8 in_k0
; CHECK-NEXT: 8..12 late
; CHECK-NEXT: k1: 8 bytes
; CHECK-NEXT: 0..8 in_k1
; CHECK-NEXT: kernels: 2, faults: 0

target triple = "amdgcn-amd-amdhsa"

@in_k0 = external addrspace(3) global i64, align 8, !absolute_symbol !{i32 0, i32 1}
@in_k1 = external addrspace(3) global i64, align 8, !absolute_symbol !{i32 0, i32 1}
@late = internal addrspace(3) global i32 poison, align 4
@table = internal addrspace(4) constant [2 x ptr addrspace(3)] [ptr addrspace(3) @in_k1, ptr addrspace(3) @in_k0]

define internal void @f() noinline {
  %id = call i32 @llvm.amdgcn.lds.kernel.id()
  %entry = getelementptr [2 x ptr addrspace(3)], ptr addrspace(4) @table, i32 0, i32 %id
  %p = load ptr addrspace(3), ptr addrspace(4) %entry
  store volatile i32 1, ptr addrspace(3) %p
  ret void
}
define amdgpu_kernel void @k0() !llvm.amdgcn.lds.kernel.id !{i32 1} {
  store volatile i32 1, ptr addrspace(3) @late
  call void @f()
  ret void
}
define amdgpu_kernel void @k1() !llvm.amdgcn.lds.kernel.id !{i32 0} {
  call void @f()
  ret void
}
