; Aliases of variables and functions, and variables and kernels that LLVM's lowering would not take.
; RUN: %lds-lower %s %t.ll | FileCheck %s

; CHECK: k é: 24 bytes
; CHECK-NEXT: 0..16 v
; CHECK-NEXT: 16..24 lds
; CHECK-NEXT: dynamic

target triple = "amdgcn-amd-amdhsa"

@0 = internal addrspace(3) global i64 poison
@empty = internal addrspace(3) global [0 x i8] poison, align 4
@v = addrspace(3) global [4 x i32] poison, align 4
@second = internal alias i32, getelementptr (i32, ptr addrspace(3) @v, i32 1)
@g = weak alias void (), ptr @f

define internal void @f() noinline {
  store volatile i32 1, ptr addrspace(3) @second
  store volatile i32 1, ptr addrspace(3) @empty
  ret void
}
define amdgpu_kernel void @"k é"() {
  store volatile i64 1, ptr addrspace(3) @0
  call void @g()
  ret void
}
