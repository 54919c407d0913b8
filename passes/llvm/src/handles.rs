//! The copyable handles to LLVM's objects. Each refers to the others, so they are declared together;
//! their methods are in a file for each topic.

use crate::sys::prelude::{LLVMBasicBlockRef, LLVMModuleRef, LLVMTypeRef, LLVMValueRef};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Module(pub(crate) LLVMModuleRef);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function(pub(crate) Value);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Global(pub(crate) Value);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Block(pub(crate) LLVMBasicBlockRef);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(pub(crate) LLVMValueRef);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type(pub(crate) LLVMTypeRef);
