; Accesses get the alignment that LLVM's lowering gives, and distinct variables stay distinct to the optimizer.
; RUN: %lds-lower %s %t.ll | FileCheck %s
; RUN: FileCheck %s --check-prefix=IR < %t.ll
; RUN: opt -passes=gvn -S %t.ll | FileCheck %s --check-prefix=FORWARDED

; CHECK: k: 64 bytes

; IR: store i32 1, {{.*}}, align 16
; IR: store i32 2, {{.*}}, align 8
; IR: store i32 3, {{.*}}, align 4
; FORWARDED: store i32 1, ptr addrspace(1) %out

target triple = "amdgcn-amd-amdhsa"

@a = internal addrspace(3) global [8 x i32] poison, align 4
@b = internal addrspace(3) global [8 x i32] poison, align 4

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %i) {
  store i32 1, ptr addrspace(3) @a, align 4
  store i32 2, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @a, i32 2), align 4
  %p = getelementptr inbounds i32, ptr addrspace(3) @b, i32 %i
  store i32 3, ptr addrspace(3) %p, align 4
  %v = load i32, ptr addrspace(3) @a, align 4
  store i32 %v, ptr addrspace(1) %out
  ret void
}
