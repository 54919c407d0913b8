; A draft whose markers break a rule is an internal fault. Here the input brings the markers along.
;
; RUN: %S/../Inputs/for-this-llvm %s > %t.ll
; RUN: %opt -passes=ompforge -pass-remarks=ompforge -disable-output %t.ll 2>&1 | FileCheck %s --check-prefix=SOUND
; SOUND: [OF100]
;
; DEFINE: %{fails} = not %opt -passes=ompforge -disable-output 2>&1 | FileCheck %s
; RUN: sed 's/^;unopened//' %t.ll | %{fails} -DRULE='a region ends that never started'
; RUN: sed 's/^;unclosed//' %t.ll | %{fails} -DRULE='the kernel returns within a region'
; RUN: sed 's/^;bypassed//' %t.ll | %{fails} -DRULE='paths from different regions meet'
; RUN: sed 's/^;slot//' %t.ll | %{fails} -DRULE='team memory has no such slot'
; CHECK: error: {{.*}} internal fault, {{.*}} the draft's verifier: [[RULE]]: {{.*}} (at step Flattened) [OF210]

target triple = "nvptx64-nvidia-cuda"

%Configuration = type { i8, i8, i8, i32, i32, i32, i32, i32, i32 }

@marked_kernel_environment = constant { %Configuration } {
  %Configuration { i8 0, i8 0, i8 2, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 } }

define void @marked(ptr %launch, i1 %choice, ptr %out) "kernel" {
  %role = call i32 @__kmpc_target_init(ptr @marked_kernel_environment, ptr %launch)
;unopened call void @ompforge.leave()
;unclosed call i1 @ompforge.enter(i32 1)
;slot %address = call ptr @ompforge.memory(i32 7, i64 0)
;slot store i32 0, ptr %address
  br i1 %choice, label %side, label %end
side:
  store i32 1, ptr %out
;bypassed call i1 @ompforge.enter(i32 1)
  br label %end
end:
  call void @__kmpc_target_deinit()
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_target_deinit()
declare i1 @ompforge.enter(i32)
declare void @ompforge.leave()
declare ptr @ompforge.memory(i32, i64)
