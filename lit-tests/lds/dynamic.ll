; Dynamic LDS follows the fixed part, and the id that a function needs to find it is passed.
; RUN: %lds-lower %s %t.ll | FileCheck %s
; RUN: llc -mcpu=gfx90a %t.ll -o - | FileCheck %s --check-prefix=ASM
; RUN: not grep amdgpu-no-lds-kernel-id %t.ll

; CHECK: alone: 0 bytes
; CHECK: after: 12 bytes
; CHECK: aligned: 32 bytes

; ASM: dyn.table:
; ASM-NEXT: .long 0
; ASM-NEXT: .long 12
; ASM-NEXT: .long 32

target triple = "amdgcn-amd-amdhsa"

@dyn = external addrspace(3) global [0 x i8], align 4
@wide = external addrspace(3) global [0 x i8], align 32
@fixed = internal addrspace(3) global [3 x i32] poison, align 4

define internal void @f() noinline "amdgpu-no-lds-kernel-id" {
  store volatile i32 2, ptr addrspace(3) @dyn
  ret void
}
define amdgpu_kernel void @alone() "amdgpu-no-lds-kernel-id" {
  call void @f() "amdgpu-no-lds-kernel-id"
  ret void
}
define amdgpu_kernel void @after() {
  store volatile i32 1, ptr addrspace(3) @fixed
  store volatile i32 3, ptr addrspace(3) @dyn
  call void @f()
  ret void
}
define amdgpu_kernel void @aligned() {
  store volatile i32 1, ptr addrspace(3) @fixed
  store volatile i32 3, ptr addrspace(3) @wide
  call void @f()
  ret void
}
