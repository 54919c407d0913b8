; Pins keep their addresses and alignments, set the frame size, and have the rest placed around them.
; RUN: %lds-lower %s %t.ll | FileCheck %s
; RUN: FileCheck %s --check-prefix=IR < %t.ll

; CHECK: narrow: 20 bytes
; CHECK-NEXT: 4..20 odd
; CHECK-NEXT: mixed: 8 bytes
; CHECK-NEXT: 0..4 first
; CHECK-NEXT: 4..8 free
; CHECK-NEXT: below: 68 bytes
; CHECK-NEXT: 0..4 free
; CHECK-NEXT: 64..68 high
; CHECK-NEXT: no_size: 68 bytes
; CHECK-NEXT: 64..68 high
; CHECK-NEXT: in_callee: 68 bytes
; CHECK-NEXT: 64..68 high

; IR: @odd{{.*}}, align 4, !absolute_symbol

target triple = "amdgcn-amd-amdhsa"

@odd = internal addrspace(3) global [4 x i32] poison, align 4, !absolute_symbol !{i32 4, i32 5}
@first = internal addrspace(3) global i32 poison, align 4, !absolute_symbol !{i32 0, i32 1}
@high = internal addrspace(3) global i32 poison, align 4, !absolute_symbol !{i32 64, i32 65}
@free = internal addrspace(3) global i32 poison, align 4

define amdgpu_kernel void @narrow() "amdgpu-lds-size"="20" {
  store volatile i32 1, ptr addrspace(3) @odd
  ret void
}
define amdgpu_kernel void @mixed() "amdgpu-lds-size"="4" {
  store volatile i32 1, ptr addrspace(3) @first
  store volatile i32 2, ptr addrspace(3) @free
  ret void
}
define amdgpu_kernel void @below() "amdgpu-lds-size"="68" {
  store volatile i32 1, ptr addrspace(3) @high
  store volatile i32 2, ptr addrspace(3) @free
  ret void
}
define amdgpu_kernel void @no_size() {
  store volatile i32 1, ptr addrspace(3) @high
  ret void
}
define internal void @f() noinline {
  store volatile i32 1, ptr addrspace(3) @high
  ret void
}
define amdgpu_kernel void @in_callee() {
  call void @f()
  ret void
}
