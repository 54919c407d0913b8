; A frame size that no variable explains is the kernel's own, and stays so.
; RUN: %lds-lower %s %t.ll | FileCheck %s

; CHECK: k: 80 bytes
; CHECK-NEXT: 64..80 v

target triple = "amdgcn-amd-amdhsa"

@v = internal addrspace(3) global [4 x i32] poison, align 16
define amdgpu_kernel void @k() "amdgpu-lds-size"="64" {
  store volatile i32 1, ptr addrspace(3) @v
  store volatile i32 2, ptr addrspace(3) inttoptr (i32 60 to ptr addrspace(3))
  ret void
}
