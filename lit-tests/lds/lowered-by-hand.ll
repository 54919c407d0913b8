; A complete layout with its own table and ids stays exactly as it is.
; RUN: %lds-lower %s %t.ll | FileCheck %s
; RUN: opt -S %s | diff -I ModuleID - %t.ll

; CHECK: k0: 16400 bytes
; CHECK: k1: 16400 bytes
; CHECK: k2: 16 bytes

target triple = "amdgcn-amd-amdhsa"

@flag = external addrspace(3) global i32, align 4, !absolute_symbol !{i32 0, i32 1}
@ta = external addrspace(3) global [4096 x float], align 16, !absolute_symbol !{i32 16, i32 17}
@tb = external addrspace(3) global [4096 x float], align 16, !absolute_symbol !{i32 16, i32 17}
@odd = external addrspace(3) global [3 x i32], align 4, !absolute_symbol !{i32 4, i32 5}
@llvm.amdgcn.k1.dynlds = external addrspace(3) global [0 x i8], align 16, !absolute_symbol !{i32 16400, i32 16401}
@llvm.amdgcn.k2.dynlds = external addrspace(3) global [0 x i8], align 16, !absolute_symbol !{i32 16, i32 17}
@dyn.table = internal addrspace(4) constant [2 x i32] [i32 16400, i32 16]

define internal void @tick() noinline {
  store volatile i32 1, ptr addrspace(3) @flag, align 4
  store volatile i32 5, ptr addrspace(3) @odd, align 4
  ret void
}
define internal void @fa() noinline {
  store volatile i32 2, ptr addrspace(3) @ta, align 16
  ret void
}
define internal void @fb() noinline {
  store volatile i32 3, ptr addrspace(3) @tb, align 16
  ret void
}
define internal void @fdyn() noinline {
  %id = call i32 @llvm.amdgcn.lds.kernel.id()
  %slot = getelementptr [2 x i32], ptr addrspace(4) @dyn.table, i32 0, i32 %id
  %addr = load i32, ptr addrspace(4) %slot
  %p = inttoptr i32 %addr to ptr addrspace(3)
  store volatile i32 4, ptr addrspace(3) %p
  ret void
}
define amdgpu_kernel void @k0() "amdgpu-lds-size"="16400" {
  store volatile i32 6, ptr addrspace(3) @odd, align 4
  call void @tick()
  call void @fa()
  ret void
}
define amdgpu_kernel void @k1() "amdgpu-lds-size"="16400,16400" !llvm.amdgcn.lds.kernel.id !{i32 0} {
  call void @llvm.donothing() [ "ExplicitUse"(ptr addrspace(3) @llvm.amdgcn.k1.dynlds) ]
  call void @tick()
  call void @fb()
  call void @fdyn()
  ret void
}
define amdgpu_kernel void @k2() "amdgpu-lds-size"="16,16" !llvm.amdgcn.lds.kernel.id !{i32 1} {
  call void @llvm.donothing() [ "ExplicitUse"(ptr addrspace(3) @llvm.amdgcn.k2.dynlds) ]
  call void @tick()
  call void @fdyn()
  ret void
}
declare i32 @llvm.amdgcn.lds.kernel.id()
declare void @llvm.donothing()
