//! Declarations of the functions in `shim/`.

use crate::sys::prelude::{
    LLVMBasicBlockRef as BlockRef, LLVMBuilderRef, LLVMModuleRef as ModuleRef, LLVMValueRef as ValueRef,
};
use std::ffi::{c_char, c_void};

unsafe extern "C" {
    /// Does nothing, but a call of it makes the linker keep the clang hook.
    pub fn ompforge_link_clang_hook();
    pub fn ompforge_missing_import(weak: *const c_char) -> *const c_char;
    pub fn ompforge_process_has(symbol: *const c_char) -> bool;
    pub fn ompforge_repair_locations(function: ValueRef) -> bool;
    pub fn ompforge_clone_function(function: ValueRef) -> ValueRef;
    pub fn ompforge_adopt_body(function: ValueRef, donor: ValueRef);
    pub fn ompforge_reserve_renewal(function: ValueRef);
    pub fn ompforge_renew(function: ValueRef);
    pub fn ompforge_inline(call: ValueRef) -> bool;
    pub fn ompforge_inline_is_viable(function: ValueRef) -> bool;
    pub fn ompforge_is_interposable(global: ValueRef) -> bool;
    pub fn ompforge_verify_function(function: ValueRef) -> *mut c_char;
    pub fn ompforge_remove_unreachable_blocks(function: ValueRef);
    pub fn ompforge_extract_blocks(blocks: *const BlockRef, count: usize) -> ValueRef;
    pub fn ompforge_can_call_directly(call: ValueRef, target: ValueRef) -> bool;
    pub fn ompforge_call_directly_if_equal(call: ValueRef, target: ValueRef);
    pub fn ompforge_call_directly(call: ValueRef, target: ValueRef);
    pub fn ompforge_retarget_call(call: ValueRef, target: ValueRef);
    pub fn ompforge_split_before(instruction: ValueRef) -> BlockRef;
    pub fn ompforge_split_edge(from: BlockRef, to: BlockRef) -> BlockRef;
    pub fn ompforge_split_edges(from: BlockRef, to: BlockRef) -> BlockRef;
    pub fn ompforge_remove_predecessor(block: BlockRef, gone: BlockRef);
    pub fn ompforge_move_before(instruction: ValueRef, next: ValueRef);
    pub fn ompforge_position_builder(builder: LLVMBuilderRef, next: ValueRef);
    pub fn ompforge_set_sync_scope(instruction: ValueRef, scope: *const c_char);
    pub fn ompforge_drop_poison_flags(instruction: ValueRef);
    pub fn ompforge_set_loop_hint(latch: ValueRef, name: *const c_char, number: u32);
    pub fn ompforge_loop_flag(latch: ValueRef, name: *const c_char) -> i32;
    pub fn ompforge_may_read(instruction: ValueRef) -> bool;
    pub fn ompforge_may_write(instruction: ValueRef) -> bool;
    pub fn ompforge_is_speculatable(instruction: ValueRef) -> bool;
    pub fn ompforge_is_ordered(instruction: ValueRef) -> bool;
    pub fn ompforge_underlying_object(pointer: ValueRef) -> ValueRef;
    pub fn ompforge_strip_offset(pointer: ValueRef, module: ModuleRef, bytes: &mut i64) -> ValueRef;
    pub fn ompforge_step_bytes(builder: LLVMBuilderRef, module: ModuleRef, step: ValueRef) -> ValueRef;
    pub fn ompforge_fold(constant: ValueRef, module: ModuleRef) -> ValueRef;
    pub fn ompforge_dominators(function: ValueRef) -> *mut c_void;
    pub fn ompforge_dominators_free(tree: *mut c_void);
    pub fn ompforge_block_dominates(tree: *mut c_void, a: BlockRef, b: BlockRef) -> bool;
    pub fn ompforge_dominator_parent(tree: *mut c_void, block: BlockRef) -> BlockRef;
    pub fn ompforge_value_dominates(tree: *mut c_void, a: ValueRef, b: ValueRef) -> bool;
    pub fn ompforge_link_library(
        module: ModuleRef,
        bitcode: *const u8,
        bytes: usize,
        prefix: *const c_char,
    ) -> bool;
    pub fn ompforge_run_function_passes(function: ValueRef, pipeline: *const c_char);
    pub fn ompforge_run_module_passes(module: ModuleRef, pipeline: *const c_char);
}
