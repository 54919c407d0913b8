; LLVM 19 aborts on its own output here: its second run realigns a struct that has an address.
; RUN: %lds-lower %s %t.ll | FileCheck %s
; RUN: opt -passes=amdgpu-lower-module-lds -S %s -o %t.stock.ll
; RUN: %lds-lower %t.stock.ll %t.ll | FileCheck %s --check-prefixes=CHECK,KEPT

; CHECK: k0: 16 bytes
; KEPT-NEXT: 0..4 llvm.amdgcn.module.lds
; KEPT-NEXT: 4..16 llvm.amdgcn.kernel.k0.lds
; CHECK: k1: 4 bytes

target triple = "amdgcn-amd-amdhsa"

@shared = internal addrspace(3) global i32 poison, align 4
@a = internal addrspace(3) global i32 poison, align 4
@b = internal addrspace(3) global i32 poison, align 4
@c = internal addrspace(3) global i32 poison, align 4
define internal void @f() noinline {
  store volatile i32 1, ptr addrspace(3) @shared
  ret void
}
define amdgpu_kernel void @k0() {
  call void @f()
  store volatile i32 2, ptr addrspace(3) @a
  store volatile i32 3, ptr addrspace(3) @b
  store volatile i32 4, ptr addrspace(3) @c
  ret void
}
define amdgpu_kernel void @k1() {
  call void @f()
  ret void
}
