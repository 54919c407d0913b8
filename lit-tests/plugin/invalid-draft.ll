; A draft that fails LLVM's verifier is an internal fault. Here the input brings the flaw along.
;
; RUN: %S/../Inputs/for-this-llvm %s > %t.ll
; DEFINE: %{run} = %opt -disable-verify -passes=ompforge -S %t.ll
; RUN: env OMPFORGE_OPTIONS= %{run} 2>&1 | FileCheck %s -DKIND=warning --check-prefixes=CHECK,KEPT
; RUN: not %{run} 2>&1 | FileCheck %s -DKIND=error

; CHECK: [[KIND]]: {{.*}} internal fault, please report it: {{.*}} verifier: Attribute 'zeroext' applied to incompatible type
; CHECK: [OF210]
; KEPT:  call i32 @__kmpc_target_init(

target triple = "nvptx64-nvidia-cuda"

%Configuration = type { i8, i8, i8, i32, i32, i32, i32, i32, i32 }

@flawed_kernel_environment = constant { %Configuration } {
  %Configuration { i8 0, i8 0, i8 2, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }

define void @flawed(ptr %launch) "kernel" {
  %role = call i32 @__kmpc_target_init(ptr @flawed_kernel_environment, ptr %launch)
  call void @free(ptr zeroext %launch)
  call void @__kmpc_target_deinit()
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_target_deinit()
declare void @free(ptr)
