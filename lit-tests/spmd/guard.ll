; The whole conversion, on the least that a generic kernel can be.
;
;   #pragma omp target
;   {
;     *flag = 1;
;     #pragma omp parallel
;     out[omp_get_thread_num()] = *flag;
;   }
;
; RUN: %S/../Inputs/for-this-llvm %s | %opt-twice -passes=omp-spmd | FileCheck %s --implicit-check-not=@__kmpc

; CHECK:       @publish_kernel_environment = {{.*}} { i8 0, i8 0, i8 3,
; CHECK-LABEL: define void @publish(
; CHECK:       [[THREAD:%.*]] = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
; CHECK:       [[FIRST:%.*]] = icmp eq i32 [[THREAD]], 0
; CHECK-NEXT:  br i1 [[FIRST]], label %[[GUARDED:[^,]*]], label %[[JOINED:.*]]
; CHECK:       {{^}}[[GUARDED]]:
; CHECK-NEXT:  store i32 1, ptr %flag
; CHECK-NEXT:  br label %[[JOINED]]
; CHECK:       call void @llvm.nvvm.barrier
; CHECK:       [[VALUE:%.*]] = load i32, ptr %flag
; CHECK-NEXT:  [[CELL:%.*]] = getelementptr i32, ptr %out, i32 [[THREAD]]
; CHECK-NEXT:  store i32 [[VALUE]], ptr [[CELL]]
; CHECK-NOT:   call void @llvm.nvvm.barrier

target triple = "nvptx64-nvidia-cuda"

%Configuration = type { i8, i8, i8, i32, i32, i32, i32, i32, i32 }
%Environment = type { %Configuration, ptr, ptr }

@publish_kernel_environment = constant %Environment {
  %Configuration { i8 1, i8 0, i8 1, i32 1, i32 -1, i32 1, i32 1, i32 0, i32 0 }, ptr null, ptr null }

define void @publish(ptr %launch, ptr %flag, ptr %out) "kernel" {
  %captures = alloca [2 x ptr]
  %role = call i32 @__kmpc_target_init(ptr @publish_kernel_environment, ptr %launch)
  %is_main = icmp eq i32 %role, -1
  br i1 %is_main, label %main, label %exit
main:
  store i32 1, ptr %flag
  store ptr %flag, ptr %captures
  %second = getelementptr ptr, ptr %captures, i64 1
  store ptr %out, ptr %second
  call void @__kmpc_parallel_51(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @region, ptr null,
                                ptr %captures, i64 2)
  call void @__kmpc_target_deinit()
  br label %exit
exit:
  ret void
}

define internal void @region(ptr %global_id, ptr %bound_id, ptr %flag, ptr %out) {
  %thread = call i32 @omp_get_thread_num()
  %value = load i32, ptr %flag
  %cell = getelementptr i32, ptr %out, i32 %thread
  store i32 %value, ptr %cell
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_target_deinit()
declare void @__kmpc_parallel_51(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64)
declare i32 @omp_get_thread_num()
