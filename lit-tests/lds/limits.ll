; Wide alignment is given up before a kernel is refused, and the limit is the target's.
; RUN: %opt-twice -passes=omp-lds %s | FileCheck %s

; CHECK-DAG: "amdgpu-lds-size"="65536"
; CHECK-DAG: "amdgpu-lds-size"="100000"

target triple = "amdgcn-amd-amdhsa"

@a = internal addrspace(3) global [32772 x i8] poison, align 4
@b = internal addrspace(3) global [32764 x i8] poison, align 4
@c = internal addrspace(3) global [100000 x i8] poison, align 4

define amdgpu_kernel void @exact() {
  store volatile i8 1, ptr addrspace(3) @a
  store volatile i8 1, ptr addrspace(3) @b
  ret void
}
define amdgpu_kernel void @large() "target-cpu"="gfx950" {
  store volatile i8 1, ptr addrspace(3) @c
  ret void
}
