; A mode, a layout or a signature that the plugin does not know gives a missed remark, and nothing changes.
;
; RUN: %S/../Inputs/for-this-llvm %s > %t.given.ll && opt -S %t.given.ll -o %t.ll
; RUN: %opt -passes=ompforge -pass-remarks-missed=ompforge -S %t.given.ll 2> %t.remarks | diff %t.ll -
; RUN: FileCheck %s < %t.remarks

; CHECK-COUNT-2: kernel left as it was: its launch configuration has a shape {{.*}} [OF206]
; CHECK-NEXT:    kernel left as it was: its start-up code has a shape {{.*}} [OF206]
; CHECK-NEXT:    kernel left as it was: a call of the runtime has a shape {{.*}} [OF206]
; CHECK-NOT:     remark

target triple = "nvptx64-nvidia-cuda"

%Known = type { i8, i8, i8, i32, i32, i32, i32, i32, i32 }
%Wider = type { i8, i8, i8, i32, i32, i32, i32, i64, i32 }

@mode_kernel_environment = constant { %Known } { %Known { i8 0, i8 0, i8 9, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }
@layout_kernel_environment = constant { %Wider } { %Wider { i8 0, i8 0, i8 2, i32 1, i32 128, i32 0, i32 0, i64 0, i32 0 } }
@record_kernel_environment = constant { %Known } { %Known { i8 0, i8 0, i8 2, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }
@signature_kernel_environment = constant { %Known } { %Known { i8 0, i8 0, i8 2, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }

define void @mode(ptr %launch) "kernel" {
  %role = call i32 @__kmpc_target_init(ptr @mode_kernel_environment, ptr %launch)
  ret void
}

define void @layout(ptr %launch) "kernel" {
  %role = call i32 @__kmpc_target_init(ptr @layout_kernel_environment, ptr %launch)
  ret void
}

; The first parameter is a pointer, but not the launch's record.
define void @record(ptr %data, ptr %launch) "kernel" {
  %role = call i32 @__kmpc_target_init(ptr @record_kernel_environment, ptr %launch)
  ret void
}

define void @signature(ptr %launch) "kernel" {
  %role = call i32 @__kmpc_target_init(ptr @signature_kernel_environment, ptr %launch)
  %chosen = call i32 @__kmpc_masked(ptr null, i32 0)
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)
declare i32 @__kmpc_masked(ptr, i32)
