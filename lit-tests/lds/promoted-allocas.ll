; The back end moves allocas into LDS. It must not put one on dynamic LDS, nor past the limit.
; RUN: %lds-lower %s %t.ll | FileCheck %s

; CHECK: k: 16 bytes
; CHECK-NEXT: full: 65000 bytes

target triple = "amdgcn-amd-amdhsa"

@llvm.amdgcn.k.dynlds = external addrspace(3) global [0 x i8], align 16, !absolute_symbol !{i32 16, i32 17}

define internal void @f() noinline {
  store volatile i32 4, ptr addrspace(3) inttoptr (i32 16 to ptr addrspace(3))
  ret void
}
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %i, i32 %j) "amdgpu-lds-size"="16,16" "amdgpu-flat-work-group-size"="1,64" {
  %a = alloca [3 x { i32, i16 }], align 4, addrspace(5)
  %p = getelementptr inbounds [3 x { i32, i16 }], ptr addrspace(5) %a, i32 0, i32 %i, i32 0
  store i32 7, ptr addrspace(5) %p
  call void @f()
  %q = getelementptr inbounds [3 x { i32, i16 }], ptr addrspace(5) %a, i32 0, i32 %j, i32 0
  %v = load i32, ptr addrspace(5) %q
  store i32 %v, ptr addrspace(1) %out
  ret void
}

@large = internal addrspace(3) global [65000 x i8] poison, align 16
define internal void @g() noinline {
  store volatile i32 4, ptr addrspace(3) @large
  ret void
}
define amdgpu_kernel void @full(ptr addrspace(1) %out, i32 %i, i32 %j) "amdgpu-flat-work-group-size"="1,64" {
  %a = alloca [3 x { i32, i16 }], align 4, addrspace(5)
  %p = getelementptr inbounds [3 x { i32, i16 }], ptr addrspace(5) %a, i32 0, i32 %i, i32 0
  store i32 7, ptr addrspace(5) %p
  call void @g()
  %q = getelementptr inbounds [3 x { i32, i16 }], ptr addrspace(5) %a, i32 0, i32 %j, i32 0
  %v = load i32, ptr addrspace(5) %q
  store i32 %v, ptr addrspace(1) %out
  ret void
}
