; A variable that a later pass added to a module that LLVM had lowered.
; RUN: %lds-lower %s %t.ll | FileCheck %s

; CHECK: k: 8 bytes
; CHECK-NEXT: 0..4 llvm.amdgcn.kernel.k.lds
; CHECK-NEXT: 4..8 late

target triple = "amdgcn-amd-amdhsa"

@llvm.amdgcn.kernel.k.lds = internal addrspace(3) global { i32 } poison, align 4, !absolute_symbol !{i32 0, i32 1}
@late = internal addrspace(3) global i32 poison, align 4
define internal void @hook() noinline {
  store volatile i32 2, ptr addrspace(3) @late
  ret void
}
define amdgpu_kernel void @k() "amdgpu-lds-size"="4" {
  store volatile i32 1, ptr addrspace(3) @llvm.amdgcn.kernel.k.lds
  call void @hook()
  ret void
}
