; Outside kernels too, a local returns to the stack if its function never synchronizes and it is small.
;
;   int alone(void)     { int local;       *slot = &local; return local; }
;   int signalled(void) { int local;       atomic_store(slot, &local); return local; }
;   int large(void)     { int local[1025]; *slot = local; return local[0]; }
;
; RUN: %opt-twice -passes=omp-team-memory %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: define i32 @alone(
; CHECK-NEXT:  %local = alloca [4 x i8], align 16
; CHECK-NOT:   @__kmpc
define i32 @alone(ptr %slot) {
  %local = call ptr @__kmpc_alloc_shared(i64 4)
  store ptr %local, ptr %slot
  %value = load i32, ptr %local
  call void @__kmpc_free_shared(ptr %local, i64 4)
  ret i32 %value
}

; CHECK-LABEL: define i32 @signalled(
; CHECK-NEXT:  %local = call ptr @__kmpc_alloc_shared(i64 4)
define i32 @signalled(ptr %slot) {
  %local = call ptr @__kmpc_alloc_shared(i64 4)
  store atomic ptr %local, ptr %slot release, align 8
  %value = load i32, ptr %local
  call void @__kmpc_free_shared(ptr %local, i64 4)
  ret i32 %value
}

; CHECK-LABEL: define i32 @large(
; CHECK-NEXT:  %local = call ptr @__kmpc_alloc_shared(i64 4100)
define i32 @large(ptr %slot) {
  %local = call ptr @__kmpc_alloc_shared(i64 4100)
  store ptr %local, ptr %slot
  %value = load i32, ptr %local
  call void @__kmpc_free_shared(ptr %local, i64 4100)
  ret i32 %value
}

declare ptr @__kmpc_alloc_shared(i64)
declare void @__kmpc_free_shared(ptr, i64)
