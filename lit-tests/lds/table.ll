; Three kernels use the three pairs of three variables. One address for each would cost space, so one
; of them is looked up. A phi with two edges from one block must get one value for both.
; RUN: %lds-lower %s %t.ll | FileCheck %s
; RUN: FileCheck %s --check-prefix=IR < %t.ll

; CHECK: ab: 16 bytes
; CHECK-NEXT: 0..8
; CHECK-NEXT: 8..16
; CHECK-NEXT: ac: 16 bytes
; CHECK-NEXT: 0..8
; CHECK-NEXT: 8..16
; CHECK-NEXT: bc: 16 bytes

; IR-COUNT-1: addrspace(4) constant
; IR-NOT: addrspace(4) constant
; IR: call i32 @llvm.amdgcn.lds.kernel.id()

target triple = "amdgcn-amd-amdhsa"

@a = internal addrspace(3) global [2 x i32] poison, align 4
@b = internal addrspace(3) global [2 x i32] poison, align 4
@c = internal addrspace(3) global [2 x i32] poison, align 4

define internal void @fa(i32 %n) noinline {
  store volatile i32 1, ptr addrspace(3) @a
  ret void
}
define internal void @fb(i32 %n) noinline {
  store volatile i32 1, ptr addrspace(3) @b
  ret void
}
define internal void @fc(i32 %n) noinline {
entry:
  switch i32 %n, label %other [i32 0, label %done
                               i32 1, label %done]
other:
  br label %done
done:
  %p = phi ptr [ addrspacecast (ptr addrspace(3) @c to ptr), %entry ], [ addrspacecast (ptr addrspace(3) @c to ptr), %entry ], [ null, %other ]
  store volatile i32 1, ptr %p
  ret void
}
define amdgpu_kernel void @ab(i32 %n) {
  store volatile i32 2, ptr addrspace(3) @b
  call void @fa(i32 %n)
  call void @fb(i32 %n)
  ret void
}
define amdgpu_kernel void @ac(i32 %n) {
  store volatile i32 2, ptr addrspace(3) @c
  call void @fa(i32 %n)
  call void @fc(i32 %n)
  ret void
}
define amdgpu_kernel void @bc(i32 %n) {
  store volatile i32 2, ptr addrspace(3) @c
  call void @fb(i32 %n)
  call void @fc(i32 %n)
  ret void
}
