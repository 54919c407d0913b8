; Variables that no kernel reaches together share an address, and need no table.
; RUN: %lds-lower %s %t.ll | FileCheck %s
; RUN: FileCheck %s --check-prefix=IR < %t.ll

; CHECK: k0: 40004 bytes
; CHECK-NEXT: 0..40000 a
; CHECK-NEXT: 40000..40004 flag
; CHECK-NEXT: k1: 40004 bytes
; CHECK-NEXT: 0..40000 a
; CHECK-NEXT: 40000..40004 flag
; CHECK-NEXT: k2: 40004 bytes
; CHECK-NEXT: 0..40000 b
; CHECK-NEXT: 40000..40004 flag
; CHECK-NEXT: k3: 40004 bytes
; CHECK-NEXT: 0..40000 b
; CHECK-NEXT: 40000..40004 flag

; IR-NOT: llvm.amdgcn.lds.kernel.id

target triple = "amdgcn-amd-amdhsa"

@flag = internal addrspace(3) global i32 poison, align 4
@a = internal addrspace(3) global [40000 x i8] poison, align 4
@b = internal addrspace(3) global [40000 x i8] poison, align 4
define internal void @f() noinline {
  store volatile i32 1, ptr addrspace(3) @flag
  ret void
}
define internal void @fa() noinline {
  store volatile i32 2, ptr addrspace(3) @a
  ret void
}
define internal void @fb() noinline {
  store volatile i32 3, ptr addrspace(3) @b
  ret void
}
define amdgpu_kernel void @k0() {
  call void @f()
  call void @fa()
  ret void
}
define amdgpu_kernel void @k1() {
  call void @f()
  call void @fa()
  ret void
}
define amdgpu_kernel void @k2() {
  call void @f()
  call void @fb()
  ret void
}
define amdgpu_kernel void @k3() {
  call void @f()
  call void @fb()
  ret void
}
