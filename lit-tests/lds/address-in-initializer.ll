; An address in an initializer is folded there, and the kernels that can load it hold the variable.
; RUN: %lds-lower %s %t.ll | FileCheck %s
; RUN: llc -mcpu=gfx90a -filetype=obj %t.ll -o %t.o && ld.lld -shared --no-undefined %t.o -o %t.so

; CHECK: k: 4 bytes
; CHECK-NEXT: 0..4 v
; CHECK-NEXT: given: 4 bytes
; CHECK-NEXT: unrelated: 0 bytes

target triple = "amdgcn-amd-amdhsa"

@v = internal addrspace(3) global i32 poison, align 4
@p = addrspace(1) global ptr addrspace(3) @v
define amdgpu_kernel void @k() {
  %q = load volatile ptr addrspace(3), ptr addrspace(1) @p
  store volatile i32 1, ptr addrspace(3) %q
  ret void
}
define amdgpu_kernel void @given(ptr addrspace(1) %holder) {
  %q = load volatile ptr addrspace(3), ptr addrspace(1) %holder
  store volatile i32 1, ptr addrspace(3) %q
  ret void
}
define amdgpu_kernel void @unrelated() {
  ret void
}
