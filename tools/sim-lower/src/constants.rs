//! Values of the enums in LLVM's C API.

/// Values of `LLVMOpcode`.
pub mod opcode {
    pub const RETURN: u32 = 1;
    pub const UNREACHABLE: u32 = 7;
    pub const ADD: u32 = 8;
    pub const SUB: u32 = 10;
    pub const MUL: u32 = 12;
    pub const SHL: u32 = 20;
    pub const LSHR: u32 = 21;
    pub const AND: u32 = 23;
    pub const OR: u32 = 24;
    pub const ALLOCA: u32 = 26;
    pub const LOAD: u32 = 27;
    pub const STORE: u32 = 28;
    pub const GEP: u32 = 29;
    pub const PTR_TO_INT: u32 = 39;
    pub const INT_TO_PTR: u32 = 40;
    pub const PHI: u32 = 44;
    pub const CALL: u32 = 45;
    pub const SELECT: u32 = 46;
    pub const FENCE: u32 = 55;
    pub const CMPXCHG: u32 = 56;
    pub const ATOMIC_RMW: u32 = 57;
    pub const ADDRSPACE_CAST: u32 = 60;
    pub const FREEZE: u32 = 68;
    pub const PTR_TO_ADDRESS: u32 = 69;

    /// Arithmetic, casts, comparisons, and the operations on vectors and aggregates.
    pub fn only_computes(code: u32) -> bool {
        const NEGATE: u32 = 66;
        matches!(code, ADD..ALLOCA | GEP..PHI | SELECT | 50..FENCE | ADDRSPACE_CAST | NEGATE | FREEZE)
    }
}

/// Values of `LLVMLinkage`.
pub mod linkage {
    pub const INTERNAL: u32 = 8;
    pub const EXTERNAL_WEAK: u32 = 12;
}

/// Values of `LLVMTypeKind`.
pub mod type_kind {
    pub const FLOAT: u32 = 2;
    pub const INTEGER: u32 = 8;
    pub const STRUCT: u32 = 10;
    pub const POINTER: u32 = 12;
}

/// Values of `LLVMAtomicOrdering`.
pub mod ordering {
    pub const NOT_ATOMIC: u32 = 0;
    pub const ACQUIRE: u32 = 4;
    pub const RELEASE: u32 = 5;
    pub const ACQUIRE_RELEASE: u32 = 6;
    pub const SEQUENTIAL: u32 = 7;
}

pub const ATOMIC_FLOAT_ADD: u32 = 11;
