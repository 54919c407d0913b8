; LLVM 19 crashes on an internal function that nothing calls, also when code generation's own inlining
; or its removal of unreachable blocks is what kills it.
; RUN: %lds-lower %s %t.ll | FileCheck %s
; RUN: FileCheck %s --check-prefix=IR < %t.ll
; RUN: llc -mcpu=gfx90a -O0 %t.ll -o %t.s

; CHECK: k: 0 bytes

; IR-NOT: define internal

target triple = "amdgcn-amd-amdhsa"

@v = internal addrspace(3) global i32 poison, align 4

define internal void @dead() noinline {
  store volatile i32 1, ptr addrspace(3) @v
  ret void
}
define internal void @body() {
  ret void
}
define internal void @broker(ptr %unused) alwaysinline {
  ret void
}
define internal void @cut_off() noinline {
  ret void
}
define amdgpu_kernel void @k() {
  call void @broker(ptr @body)
  ret void
nowhere:
  call void @cut_off()
  ret void
}
