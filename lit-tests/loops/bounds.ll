; A loop of a shape that clang does not emit keeps that shape. Only its bounds are computed inline.
;
;   #pragma omp target teams distribute dist_schedule(static, 8)     // without the loop itself
;
; RUN: %S/../Inputs/for-this-llvm %s | %opt-twice -passes=omp-loops | FileCheck %s --implicit-check-not=@__kmpc

; CHECK-LABEL: define void @share(
; CHECK:       [[TEAM:%.*]] = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
; CHECK:       [[WIDE_TEAM:%.*]] = zext i32 [[TEAM]] to i64
; CHECK:       [[SKIPPED:%.*]] = mul i64 [[WIDE_TEAM]],
; CHECK:       [[START:%.*]] = add i64 {{.*}}, [[SKIPPED]]
; CHECK:       [[CLAMPED:%.*]] = call i64 @llvm.umin.i64(i64 [[START]],
; CHECK:       [[LOWER:%.*]] = trunc i64 [[CLAMPED]] to i32
; CHECK:       store i32 [[LOWER]], ptr %lower

target triple = "nvptx64-nvidia-cuda"

%Configuration = type { i8, i8, i8, i32, i32, i32, i32, i32, i32 }
%Environment = type { %Configuration, ptr, ptr }

@share_kernel_environment = constant %Environment {
  %Configuration { i8 0, i8 0, i8 2, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 }, ptr null, ptr null }

define void @share(ptr %launch, ptr %last, ptr %lower, ptr %upper, ptr %stride) "kernel" {
  %role = call i32 @__kmpc_target_init(ptr @share_kernel_environment, ptr %launch)
  call void @__kmpc_distribute_static_init_4(ptr null, i32 0, i32 91, ptr %last, ptr %lower, ptr %upper,
                                             ptr %stride, i32 1, i32 8)
  call void @__kmpc_target_deinit()
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_target_deinit()
declare void @__kmpc_distribute_static_init_4(ptr, i32, i32, ptr, ptr, ptr, ptr, i32, i32)
