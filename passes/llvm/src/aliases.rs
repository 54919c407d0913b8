//! What is known of which accesses overlap.

use crate::sys::core::LLVMAddAttributeAtIndex;
use crate::sys::core::LLVMCreateEnumAttribute;
use crate::sys::prelude::{LLVMBasicBlockRef as BlockRef, LLVMValueRef as ValueRef};
use crate::{Block, Function, Value};
use std::collections::HashMap;
use std::ffi::c_void;

unsafe extern "C" {
    fn ompforge_aliases() -> *mut c_void;
    fn ompforge_aliases_free(analyses: *mut c_void);
    fn ompforge_may_change(analyses: *mut c_void, store: ValueRef, load: ValueRef) -> bool;
    fn ompforge_separate(accesses: *const ValueRef, groups: *const usize, count: usize, group_count: usize);
    fn ompforge_copy_blocks(blocks: *const BlockRef, copies: *mut BlockRef, count: usize);
}

/// LLVM's alias analysis. Good until control flow changes.
pub struct Aliases(*mut c_void);

impl Default for Aliases {
    fn default() -> Aliases {
        Aliases(unsafe { ompforge_aliases() })
    }
}

impl Aliases {
    /// Whether `store` may change what `load` reads, within one iteration of any loop around them.
    pub fn may_change(&self, store: Value, load: Value) -> bool {
        unsafe { ompforge_may_change(self.0, store.0, load.0) }
    }

    /// Tells LLVM that no access touches memory that one of another group writes.
    pub fn separate(groups: &[Vec<Value>]) {
        let members =
            groups.iter().enumerate().flat_map(|(group, all)| all.iter().map(move |each| (each.0, group)));
        let (accesses, numbers): (Vec<ValueRef>, Vec<usize>) = members.unzip();
        if !accesses.is_empty() {
            unsafe { ompforge_separate(accesses.as_ptr(), numbers.as_ptr(), accesses.len(), groups.len()) }
        }
    }
}

impl Drop for Aliases {
    fn drop(&mut self) {
        unsafe { ompforge_aliases_free(self.0) }
    }
}

impl Function {
    pub fn align_parameter(self, parameter: usize, bytes: u32) {
        let (context, kind) = (self.ty().context(), crate::function::flag_id("align"));
        unsafe {
            let attribute = LLVMCreateEnumAttribute(context, kind, bytes.into());
            LLVMAddAttributeAtIndex(self.0.0, parameter as u32 + 1, attribute);
        }
    }
}

/// Copies of some blocks, in front of the first. No edge leads into them, and no phi outside knows them.
pub struct CopiedBlocks {
    pub blocks: Vec<Block>,
    copies: HashMap<Value, Value>,
}

impl CopiedBlocks {
    pub fn of(originals: &[Block]) -> CopiedBlocks {
        let mut blocks = originals.to_vec();
        unsafe { ompforge_copy_blocks(originals.as_ptr().cast(), blocks.as_mut_ptr().cast(), blocks.len()) };
        let contents =
            |blocks: &[Block]| -> Vec<Value> { blocks.iter().flat_map(|each| each.instructions()).collect() };
        CopiedBlocks { copies: contents(originals).into_iter().zip(contents(&blocks)).collect(), blocks }
    }

    /// What was not copied stands for itself.
    pub fn value(&self, original: Value) -> Value {
        *self.copies.get(&original).unwrap_or(&original)
    }
}
