//! Conveniences over the C API.

use std::ffi::{CStr, CString};
use std::iter::successors;
use std::{ptr, slice};

use anyhow::{Result, bail};

use crate::api::{self, Block, Builder, Module, Text, Type, Value, context, linkage, opcode, type_kind};

pub const UNNAMED: Text = c"".as_ptr();
const FUNCTION_INDEX: u32 = u32::MAX;

pub fn c_string(text: &str) -> CString {
    CString::new(text).expect("a name has no NUL")
}

pub fn string(text: Text) -> String {
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into()
}

/// Reads a string from a function that returns its start and writes its length.
pub fn counted<N: Default + TryInto<usize>>(get: impl FnOnce(&mut N) -> *const u8) -> String {
    let mut length = N::default();
    let start = get(&mut length);
    match length.try_into() {
        Ok(length @ 1..) => String::from_utf8_lossy(unsafe { slice::from_raw_parts(start, length) }).into(),
        _ => String::new(),
    }
}

pub fn int(bits: u32) -> Type {
    context().int_type(bits)
}

pub fn pointer() -> Type {
    context().pointer_type(0)
}

pub fn void() -> Type {
    context().void_type()
}

pub fn number(bits: u32, value: u64) -> Value {
    int(bits).constant(value, 0)
}

pub fn record(fields: &[Value]) -> Value {
    api::const_struct(fields.as_ptr(), fields.len() as u32, 0)
}

pub fn signature(result: Type, parameters: &[Type]) -> Type {
    result.function(parameters.as_ptr(), parameters.len() as u32, 0)
}

impl Module {
    pub fn functions(self) -> Vec<Value> {
        successors(self.first_function(), |function| function.next_function()).collect()
    }

    pub fn globals(self) -> Vec<Value> {
        successors(self.first_global(), |global| global.next_global()).collect()
    }

    pub fn metadata(self, name: &CStr) -> Vec<Value> {
        let mut nodes = vec![None; self.named_metadata_count(name.as_ptr()) as usize];
        self.named_metadata(name.as_ptr(), nodes.as_mut_ptr());
        nodes.into_iter().flatten().collect()
    }

    pub fn add_data(self, value: Value) -> Value {
        let global = self.add_global(value.ty(), c"ompforge.data".as_ptr());
        global.set_initializer(value);
        global.set_linkage(linkage::INTERNAL);
        global.set_alignment(8);
        global
    }

    pub fn add_string(self, text: &str) -> Value {
        self.add_data(api::const_string(text.as_ptr(), text.len() as u32, 0))
    }

    pub fn run(self, passes: &CStr) -> Result<()> {
        match self.run_passes(passes.as_ptr(), None, api::pass_options()) {
            Some(error) => bail!("{}", string(error.message())),
            None => Ok(()),
        }
    }

    pub fn check(self) -> Result<()> {
        const RETURN_STATUS: u32 = 2;
        let mut message = ptr::null();
        match self.verify(RETURN_STATUS, &mut message) {
            0 => Ok(()),
            _ => bail!("{}", string(message).trim_end()),
        }
    }
}

impl Type {
    pub fn is_integer(self) -> bool {
        self.kind() == type_kind::INTEGER
    }

    pub fn is_float(self) -> bool {
        self.kind() == type_kind::FLOAT
    }

    /// Empty unless this is a struct.
    pub fn fields(self) -> Vec<Type> {
        let count = if self.kind() == type_kind::STRUCT { self.field_count() } else { 0 };
        (0..count).map(|index| self.field(index)).collect()
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == type_kind::POINTER
    }
}

impl Value {
    pub fn name(self) -> String {
        string(self.raw_name())
    }

    pub fn operands(self) -> Vec<Value> {
        (0..self.operand_count()).map(|index| self.operand(index)).collect()
    }

    pub fn users(self) -> Vec<Value> {
        successors(self.first_use(), |this| this.next()).map(|this| this.user()).collect()
    }

    /// The C string in the global that this constant points to.
    pub fn pointed_text(self) -> String {
        match self.as_constant_expression() {
            Some(cast) => cast.operand(0).pointed_text(),
            None => counted(|length| self.initializer().bytes(length)).trim_end_matches('\0').into(),
        }
    }

    pub fn arguments(self) -> Vec<Value> {
        (0..self.argument_count()).map(|index| self.operand(index)).collect()
    }

    pub fn blocks(self) -> Vec<Block> {
        successors(self.first_block(), |block| block.next()).collect()
    }

    pub fn instructions(self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    pub fn has_address_taken(self) -> bool {
        let only_calls = |call: Value| call.callee() == self && !call.arguments().contains(&self);
        !self.users().into_iter().all(|user| user.as_call().is_some_and(only_calls))
    }

    pub fn is_defined(self) -> bool {
        self.is_declaration() == 0
    }

    pub fn attribute(self, name: &str) -> Option<String> {
        let attribute = self.attribute_at(FUNCTION_INDEX, name.as_ptr(), name.len() as u32)?;
        Some(counted(|length| attribute.value(length)))
    }

    pub fn add_attribute(self, name: &str, value: &str) {
        let attribute =
            context().attribute(name.as_ptr(), name.len() as u32, value.as_ptr(), value.len() as u32);
        self.add_attribute_at(FUNCTION_INDEX, attribute);
    }

    pub fn remove_attribute(self, name: &str) {
        self.remove_attribute_at(FUNCTION_INDEX, name.as_ptr(), name.len() as u32);
    }

    /// The type that a call copies from its `byval` argument.
    pub fn copied_type(self, argument: u32) -> Option<Type> {
        let name = "byval";
        let attribute = self.call_attribute_at(argument + 1, api::attribute_kind(name.as_ptr(), name.len()));
        attribute.map(|attribute| attribute.type_value())
    }

    pub fn is_speculatable(self) -> bool {
        let name = "speculatable";
        self.builtin_attribute_at(FUNCTION_INDEX, api::attribute_kind(name.as_ptr(), name.len())).is_some()
    }

    pub fn allow_passes(self) {
        let name = "optnone";
        self.remove_builtin_attribute_at(FUNCTION_INDEX, api::attribute_kind(name.as_ptr(), name.len()));
    }

    /// The first number in the metadata of that kind on a global or a function.
    pub fn attached_number(self, kind: &str) -> Option<u64> {
        let kind = context().metadata_kind(kind.as_ptr(), kind.len() as u32);
        let mut count = 0;
        let entries = self.attachments(&mut count)?;
        let index = (0..count as u32).find(|&index| entries.kind(index) == kind)?;
        Some(context().metadata_as_value(entries.node(index)).operand(0).as_number())
    }

    pub fn as_metadata_text(self) -> String {
        counted(|length| self.metadata_text(length))
    }

    pub fn as_asm_text(self) -> Option<String> {
        self.as_inline_asm().map(|asm| counted(|length| asm.asm_text(length)))
    }
}

impl Block {
    pub fn instructions(self) -> Vec<Value> {
        successors(self.first_instruction(), |instruction| instruction.next_instruction()).collect()
    }

    pub fn successors(self) -> Vec<Block> {
        let terminator = self.terminator();
        (0..terminator.successor_count()).map(|index| terminator.successor(index)).collect()
    }
}

impl Builder {
    pub fn invoke(self, callee: Value, result: Type, arguments: &[Value]) -> Value {
        let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        self.call(signature(result, &parameters), callee, arguments.as_ptr(), arguments.len() as u32, UNNAMED)
    }

    pub fn apply(self, opcode: u32, left: Value, right: Value) -> Value {
        self.binary(opcode, left, right, UNNAMED)
    }

    /// Zero-extends or truncates an integer or an address.
    pub fn to_int(self, value: Value, bits: u32) -> Value {
        match value.ty().is_pointer() {
            true => self.cast(opcode::PTR_TO_INT, value, int(bits), UNNAMED),
            false => self.resize(value, int(bits), 0, UNNAMED),
        }
    }
}
