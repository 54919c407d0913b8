//! LLVM's C API, found at run time in the library of whichever clang is in use. That API is stable, so one
//! build of the command serves every LLVM version.
//!
//! Handles point into one context that is never freed. As in C, a function must be given the kind of value
//! that it is documented for, and an erased value must not be used again.

use std::ffi::{c_char, c_void};
use std::path::Path;
use std::ptr::NonNull;
use std::sync::OnceLock;

use anyhow::{Context as _, Result};
use libloading::Library;

pub use crate::constants::*;

static LLVM: OnceLock<Library> = OnceLock::new();

pub fn load(path: &Path) -> Result<()> {
    let library = unsafe { Library::new(path) }.context("the simulator needs clang's shared LLVM library")?;
    LLVM.get_or_init(|| library);
    Ok(())
}

macro_rules! handles {
    ($($name:ident)*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(NonNull<c_void>);
    )*};
}

handles!(Context Module Type Value Block Builder Use Attribute Metadata MetadataEntries);
handles!(Buffer Target Machine Layout PassOptions Error);

pub type Text = *const c_char;

macro_rules! function {
    ($symbol:ident($($argument:expr => $type:ty),*) $(-> $result:ty)?) => {{
        static FUNCTION: OnceLock<extern "C" fn($($type),*) $(-> $result)?> = OnceLock::new();
        let find = || *unsafe { LLVM.wait().get(stringify!($symbol).as_bytes()) }.expect("part of LLVM's C API");
        FUNCTION.get_or_init(find)($($argument),*)
    }};
}

macro_rules! functions {
    ($($symbol:ident: $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {$(
        pub fn $name($($argument: $type),*) $(-> $result)? {
            function!($symbol($($argument => $type),*) $(-> $result)?)
        }
    )*};
}

macro_rules! methods {
    ($($owner:ident { $($symbol:ident: $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)* })*) => {$(
        impl $owner {$(
            pub fn $name(self, $($argument: $type),*) $(-> $result)? {
                function!($symbol(self => $owner $(, $argument => $type)*) $(-> $result)?)
            }
        )*}
    )*};
}

functions! {
    LLVMGetGlobalContext: context() -> Context;
    LLVMParseCommandLineOptions: parse_options(count: i32, words: *const Text, overview: Text);
    LLVMInitializeX86TargetInfo: initialize_target_info();
    LLVMInitializeX86Target: initialize_target();
    LLVMInitializeX86TargetMC: initialize_target_mc();
    LLVMInitializeX86AsmPrinter: initialize_asm_printer();
    LLVMGetTargetFromName: target_named(name: Text) -> Target;
    LLVMCreatePassBuilderOptions: pass_options() -> PassOptions;
    LLVMCreateMemoryBufferWithMemoryRangeCopy: buffer(start: *const u8, length: usize, name: Text) -> Buffer;
    LLVMGetEnumAttributeKindForName: attribute_kind(name: *const u8, length: usize) -> u32;
    LLVMConstStruct: const_struct(fields: *const Value, count: u32, packed: i32) -> Value;
    LLVMConstString: const_string(start: *const u8, length: u32, unterminated: i32) -> Value;
}

methods! {
    Context {
        LLVMParseIRInContext: parse(buffer: Buffer, module: &mut Option<Module>, message: &mut Text) -> i32;
        LLVMIntTypeInContext: int_type(bits: u32) -> Type;
        LLVMVoidTypeInContext: void_type() -> Type;
        LLVMPointerTypeInContext: pointer_type(address_space: u32) -> Type;
        LLVMCreateBuilderInContext: builder() -> Builder;
        LLVMAppendBasicBlockInContext: append_block(function: Value, name: Text) -> Block;
        LLVMGetMDKindIDInContext: metadata_kind(name: *const u8, length: u32) -> u32;
        LLVMCreateStringAttribute: attribute(name: *const u8, name_length: u32, value: *const u8, length: u32) -> Attribute;
        LLVMMetadataAsValue: metadata_as_value(metadata: Metadata) -> Value;
    }
    Module {
        LLVMGetTarget: triple() -> Text;
        LLVMSetTarget: set_triple(triple: Text);
        LLVMGetModuleDataLayout: layout() -> Layout;
        LLVMSetModuleDataLayout: set_layout(layout: Layout);
        LLVMGetFirstFunction: first_function() -> Option<Value>;
        LLVMGetFirstGlobal: first_global() -> Option<Value>;
        LLVMGetNamedFunction: function_named(name: Text) -> Option<Value>;
        LLVMGetNamedGlobal: global_named(name: Text) -> Option<Value>;
        LLVMAddFunction: add_function(name: Text, signature: Type) -> Value;
        LLVMAddGlobal: add_global(ty: Type, name: Text) -> Value;
        LLVMGetNamedMetadataNumOperands: named_metadata_count(name: Text) -> u32;
        LLVMGetNamedMetadataOperands: named_metadata(name: Text, nodes: *mut Option<Value>);
        LLVMStripModuleDebugInfo: strip_debug_info() -> i32;
        LLVMRunPasses: run_passes(passes: Text, machine: Option<Machine>, options: PassOptions) -> Option<Error>;
        LLVMVerifyModule: verify(action: u32, message: &mut Text) -> i32;
    }
    Type {
        LLVMGetTypeKind: kind() -> u32;
        LLVMGetPointerAddressSpace: address_space() -> u32;
        LLVMCountStructElementTypes: field_count() -> u32;
        LLVMStructGetTypeAtIndex: field(index: u32) -> Type;
        LLVMFunctionType: function(parameters: *const Type, count: u32, variadic: i32) -> Type;
        LLVMArrayType2: array(length: u64) -> Type;
        LLVMConstInt: constant(value: u64, signed: i32) -> Value;
        LLVMConstNull: zero() -> Value;
        LLVMGetPoison: poison() -> Value;
        LLVMGetReturnType: result() -> Type;
    }
    Value {
        LLVMTypeOf: ty() -> Type;
        LLVMGetValueName: raw_name() -> Text;
        LLVMSetValueName: set_name(name: Text);
        LLVMReplaceAllUsesWith: replace_uses(with: Value);
        LLVMGetFirstUse: first_use() -> Option<Use>;
        LLVMGetOperand: operand(index: u32) -> Value;
        LLVMGetOperand: operand_or_null(index: u32) -> Option<Value>;
        LLVMSetOperand: set_operand(index: u32, value: Value);
        LLVMGetNumOperands: operand_count() -> u32;
        LLVMIsAInstruction: as_instruction() -> Option<Value>;
        LLVMIsAFunction: as_function() -> Option<Value>;
        LLVMIsAConstant: as_constant() -> Option<Value>;
        LLVMIsAConstantInt: as_integer() -> Option<Value>;
        LLVMIsACallInst: as_call() -> Option<Value>;
        LLVMPrintValueToString: print() -> Text;
        LLVMIsAInlineAsm: as_inline_asm() -> Option<Value>;
        LLVMConstIntGetZExtValue: as_number() -> u64;
        LLVMIsAConstantExpr: as_constant_expression() -> Option<Value>;
        LLVMGetConstOpcode: constant_opcode() -> u32;
        LLVMGetAsString: bytes(length: &mut usize) -> *const u8;
        LLVMConstSub: const_subtract(other: Value) -> Value;
        LLVMConstTrunc: const_truncate(ty: Type) -> Value;
        LLVMConstPtrToInt: const_to_int(ty: Type) -> Value;
        LLVMConstIntToPtr: const_to_pointer(ty: Type) -> Value;
        LLVMGetInlineAsmAsmString: asm_text(length: &mut usize) -> *const u8;
        LLVMGetMDString: metadata_text(length: &mut u32) -> *const u8;

        LLVMIsDeclaration: is_declaration() -> i32;
        LLVMGlobalGetValueType: value_type() -> Type;
        LLVMGetLinkage: linkage() -> u32;
        LLVMSetLinkage: set_linkage(linkage: u32);
        LLVMSetVisibility: set_visibility(visibility: u32);
        LLVMSetAlignment: set_alignment(bytes: u32);
        LLVMGlobalCopyAllMetadata: attachments(count: &mut usize) -> Option<MetadataEntries>;
        LLVMGetNextGlobal: next_global() -> Option<Value>;
        LLVMGetInitializer: initializer() -> Value;
        LLVMSetInitializer: set_initializer(value: Value);
        LLVMDeleteGlobal: delete_global();

        LLVMGetNextFunction: next_function() -> Option<Value>;
        LLVMGetFirstBasicBlock: first_block() -> Option<Block>;
        LLVMCountParams: parameter_count() -> u32;
        LLVMGetParam: parameter(index: u32) -> Value;
        LLVMGetSubprogram: subprogram() -> Option<Metadata>;
        LLVMGetFunctionCallConv: convention() -> u32;
        LLVMSetFunctionCallConv: set_convention(convention: u32);
        LLVMGetStringAttributeAtIndex: attribute_at(index: u32, name: *const u8, length: u32) -> Option<Attribute>;
        LLVMAddAttributeAtIndex: add_attribute_at(index: u32, attribute: Attribute);
        LLVMGetEnumAttributeAtIndex: builtin_attribute_at(index: u32, kind: u32) -> Option<Attribute>;
        LLVMRemoveStringAttributeAtIndex: remove_attribute_at(index: u32, name: *const u8, length: u32);
        LLVMRemoveEnumAttributeAtIndex: remove_builtin_attribute_at(index: u32, kind: u32);

        LLVMGetInstructionOpcode: opcode() -> u32;
        LLVMGetNextInstruction: next_instruction() -> Option<Value>;
        LLVMInstructionEraseFromParent: erase();
        LLVMGetDebugLocLine: line() -> u32;
        LLVMGetDebugLocFilename: file(length: &mut u32) -> *const u8;
        LLVMGetVolatile: is_volatile() -> i32;
        LLVMGetOrdering: ordering() -> u32;
        LLVMGetCmpXchgSuccessOrdering: success_ordering() -> u32;
        LLVMGetCmpXchgFailureOrdering: failure_ordering() -> u32;
        LLVMGetAtomicRMWBinOp: atomic_operation() -> u32;
        LLVMGetInstructionParent: block() -> Block;
        LLVMInstructionClone: detached_copy() -> Value;
        LLVMDeleteInstruction: delete();
        LLVMGetAllocatedType: allocated_type() -> Type;
        LLVMGetIncomingBlock: incoming_block(index: u32) -> Block;
        LLVMAddIncoming: add_incoming(values: &Value, blocks: &Block, count: u32);
        LLVMGetCalledValue: callee() -> Value;
        LLVMGetNumArgOperands: argument_count() -> u32;
        LLVMGetCallSiteEnumAttribute: call_attribute_at(index: u32, kind: u32) -> Option<Attribute>;
        LLVMSetTailCall: set_tail_call(tail: i32);
        LLVMGetNumSuccessors: successor_count() -> u32;
        LLVMGetSuccessor: successor(index: u32) -> Block;
    }
    Block {
        LLVMGetNextBasicBlock: next() -> Option<Block>;
        LLVMGetBasicBlockParent: function() -> Value;
        LLVMGetFirstInstruction: first_instruction() -> Option<Value>;
        LLVMGetBasicBlockTerminator: terminator() -> Value;
    }
    Builder {
        LLVMPositionBuilderBefore: move_before(instruction: Value);
        LLVMPositionBuilderAtEnd: move_to_end(block: Block);
        LLVMSetCurrentDebugLocation2: set_location(location: Option<Metadata>);
        LLVMBuildCall2: call(signature: Type, callee: Value, arguments: *const Value, count: u32, name: Text) -> Value;
        LLVMBuildBinOp: binary(opcode: u32, left: Value, right: Value, name: Text) -> Value;
        LLVMBuildCast: cast(opcode: u32, value: Value, ty: Type, name: Text) -> Value;
        LLVMBuildIntCast2: resize(value: Value, ty: Type, signed: i32, name: Text) -> Value;
        LLVMBuildInsertValue: insert(aggregate: Value, field: Value, index: u32, name: Text) -> Value;
        LLVMBuildExtractValue: extract(aggregate: Value, index: u32, name: Text) -> Value;
        LLVMBuildSelect: select(condition: Value, if_true: Value, if_false: Value, name: Text) -> Value;
        LLVMBuildPhi: phi(ty: Type, name: Text) -> Value;
        LLVMBuildRet: return_value(value: Value) -> Value;
        LLVMBuildAlloca: alloca(ty: Type, name: Text) -> Value;
        LLVMBuildGEP2: element(ty: Type, start: Value, indices: &Value, count: u32, name: Text) -> Value;
        LLVMBuildLoad2: load(ty: Type, pointer: Value, name: Text) -> Value;
        LLVMBuildStore: store(value: Value, pointer: Value) -> Value;
        LLVMBuildRetVoid: return_void() -> Value;
    }
    Use {
        LLVMGetNextUse: next() -> Option<Use>;
        LLVMGetUser: user() -> Value;
    }
    Attribute {
        LLVMGetStringAttributeValue: value(length: &mut u32) -> *const u8;
        LLVMGetTypeAttributeValue: type_value() -> Type;
    }
    MetadataEntries {
        LLVMValueMetadataEntriesGetKind: kind(index: u32) -> u32;
        LLVMValueMetadataEntriesGetMetadata: node(index: u32) -> Metadata;
    }
    Target {
        LLVMCreateTargetMachine: machine(triple: Text, cpu: Text, features: Text, level: u32, relocation: u32, model: u32) -> Machine;
    }
    Machine {
        LLVMCreateTargetDataLayout: layout() -> Layout;
        LLVMTargetMachineEmitToFile: emit(module: Module, path: Text, kind: u32, message: &mut Text) -> i32;
    }
    Layout {
        LLVMStoreSizeOfType: stored_bytes(ty: Type) -> u64;
        LLVMABISizeOfType: allocated_bytes(ty: Type) -> u64;
    }
    Error {
        LLVMGetErrorMessage: message() -> Text;
    }
}
