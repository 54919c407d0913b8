//! What a front end has noted on its instructions and types.

use crate::sys::core::*;
use crate::{Type, Value, string_from};

impl Value {
    /// Of a sum, a difference or a product.
    pub fn never_wraps_signed(self) -> bool {
        assert!(self.is(LLVMIsABinaryOperator));
        unsafe { LLVMGetNSW(self.0) != 0 }
    }

    /// From its alias tag: the name of the type that it accesses, then those of the wider types around it.
    pub fn access_types(self) -> Vec<String> {
        let kind = unsafe { LLVMGetMDKindIDInContext(self.ty().context(), c"tbaa".as_ptr(), 4) };
        let tag = Value::non_null(unsafe { LLVMGetMetadata(self.0, kind) });
        let types = std::iter::successors(tag.and_then(|tag| part(tag, 1)), |&ty| part(ty, 1));
        types.map_while(|ty| text(part(ty, 0)?)).collect()
    }
}

impl Type {
    pub fn is_named_structure(self) -> bool {
        unsafe {
            LLVMGetTypeKind(self.0) == crate::sys::LLVMTypeKind::LLVMStructTypeKind
                && LLVMIsLiteralStruct(self.0) == 0
        }
    }
}

fn part(node: Value, index: u32) -> Option<Value> {
    let is_present = node.is(LLVMIsAMDNode) && index < unsafe { LLVMGetMDNodeNumOperands(node.0) };
    is_present.then(|| Value::non_null(unsafe { LLVMGetOperand(node.0, index) }))?
}

fn text(node: Value) -> Option<String> {
    let mut length = 0;
    let start = unsafe { LLVMGetMDString(node.0, &mut length) };
    (!start.is_null()).then(|| unsafe { string_from(start, length as usize) })
}
