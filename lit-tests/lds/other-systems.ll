; Outside HSA and PAL, the back end would leave the address of an external symbol to a linker. The data
; layout here is wrong for the target, and code generation replaces it.
; RUN: %opt-twice -passes=omp-lds %s | llc -mcpu=gfx90a | FileCheck %s --implicit-check-not=abs32

; CHECK: ds_write_b32 {{.*}} offset:16

target datalayout = "A5"
target triple = "amdgcn-mesa-mesa3d"

@defined = addrspace(3) global [4 x i32] poison, align 4
@declared = external addrspace(3) global i32, align 4

define amdgpu_kernel void @k() {
  store volatile i32 1, ptr addrspace(3) @defined
  store volatile i32 2, ptr addrspace(3) @declared
  ret void
}
