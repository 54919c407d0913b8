; An indirect call reaches every function whose address is taken, and all that those call, recursion
; included. A kernel without one pays for none of them.
; RUN: %lds-lower %s %t.ll | FileCheck %s

; CHECK: k: 4 bytes
; CHECK-NEXT: 0..4 v
; CHECK-NEXT: unrelated: 0 bytes

target triple = "amdgcn-amd-amdhsa"

@v = internal addrspace(3) global i32 poison, align 4
@slot = addrspace(1) global ptr @outer
define internal void @inner() noinline {
  store volatile i32 1, ptr addrspace(3) @v
  ret void
}
define internal void @outer() noinline {
  call void @inner()
  call void @outer()
  ret void
}
define amdgpu_kernel void @k() {
  %p = load volatile ptr, ptr addrspace(1) @slot
  call void %p()
  ret void
}
define amdgpu_kernel void @unrelated() {
  ret void
}
