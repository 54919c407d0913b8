; A loop whose schedule the plugin does not know gives a missed remark, and the kernel stays as it was.
;
;   #pragma omp target parallel for schedule(/* kind 999 */)
;
; RUN: %S/../Inputs/for-this-llvm %s > %t.given.ll && opt -S %t.given.ll -o %t.ll
; RUN: %opt -passes=ompforge -pass-remarks-missed=ompforge -S %t.given.ll 2> %t.remarks | diff %t.ll -
; RUN: FileCheck %s < %t.remarks

; CHECK: loop.c:2:1: kernel left as it was: a loop has a shape that ompforge does not know{{.*}} [OF206]

target triple = "nvptx64-nvidia-cuda"

%Configuration = type { i8, i8, i8, i32, i32, i32, i32, i32, i32 }
%Environment = type { %Configuration, ptr, ptr }

@loop_kernel_environment = constant %Environment {
  %Configuration { i8 0, i8 0, i8 2, i32 1, i32 128, i32 0, i32 0, i32 0, i32 0 }, ptr null, ptr null }

define void @loop(ptr %launch, ptr %last, ptr %lower, ptr %upper, ptr %stride) "kernel" !dbg !3 {
  %role = call i32 @__kmpc_target_init(ptr @loop_kernel_environment, ptr %launch)
  call void @__kmpc_for_static_init_4(ptr null, i32 0, i32 999, ptr %last, ptr %lower, ptr %upper,
                                      ptr %stride, i32 1, i32 1), !dbg !4
  call void @__kmpc_target_deinit(), !dbg !4
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_target_deinit()
declare void @__kmpc_for_static_init_4(ptr, i32, i32, ptr, ptr, ptr, ptr, i32, i32)

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "loop.c", directory: "")
!3 = distinct !DISubprogram(name: "loop", file: !2, line: 1, type: !DISubroutineType(types: !{}), unit: !1,
                            spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 2, column: 1, scope: !3)
