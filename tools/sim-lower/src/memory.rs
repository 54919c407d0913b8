//! Sends memory accesses through the runtime.

use std::collections::HashMap;

use ompforge_sim_abi::SHARED_WINDOW;
use ompforge_sim_abi::effect::{READS, WRITES};

use crate::api::{ATOMIC_FLOAT_ADD, Builder, Value, opcode};
use crate::atomics;
use crate::ir::{self, UNNAMED, number};
use crate::runtime::Runtime;

const SHARED_ADDRESS_SPACE: u32 = 3;

pub fn is_shared(pointer: Value) -> bool {
    pointer.ty().is_pointer() && pointer.ty().address_space() == SHARED_ADDRESS_SPACE
}

pub struct Accesses<'a> {
    pub runtime: &'a Runtime,
    pub amd: bool,
    pub checked: bool,
    pub doubtful_loads: HashMap<Value, u64>,
}

impl Accesses<'_> {
    /// May erase the instruction, unless it is a call.
    pub fn redirect(&self, instruction: Value) {
        let runtime = self.runtime;
        let size_of = |value: Value| number(64, runtime.module.layout().stored_bytes(value.ty()));
        match instruction.opcode() {
            opcode::LOAD => self.translate(instruction, 0, size_of(instruction), READS),
            opcode::STORE => self.translate(instruction, 1, size_of(instruction.operand(0)), WRITES),
            opcode::ATOMIC_RMW | opcode::CMPXCHG => {
                self.translate(instruction, 0, size_of(instruction.operand(1)), READS | WRITES)
            }
            opcode::FENCE if self.checked => atomics::report_fence(runtime, instruction),
            // Lookup tables hold shared addresses as plain offsets.
            opcode::INT_TO_PTR if is_shared(instruction) => {
                instruction
                    .set_operand(0, address_in_window(runtime.before(instruction), instruction.operand(0)));
            }
            opcode::CALL => {
                if instruction.calls("llvm.memcpy") || instruction.calls("llvm.memmove") {
                    self.translate(instruction, 1, instruction.operand(2), READS);
                    self.translate(instruction, 0, instruction.operand(2), WRITES);
                } else if instruction.calls("llvm.memset") {
                    self.translate(instruction, 0, instruction.operand(2), WRITES);
                }
                for index in 0..instruction.argument_count() {
                    if let Some(ty) = instruction.copied_type(index) {
                        let bytes = number(64, runtime.module.layout().stored_bytes(ty));
                        self.translate(instruction, index, bytes, READS);
                    }
                }
            }
            _ => {}
        }
    }

    fn translate(&self, instruction: Value, operand: u32, bytes: Value, effects: u32) {
        let (runtime, pointer) = (self.runtime, instruction.operand(operand));
        if pointer.local().is_some() {
            return;
        }
        let builder = runtime.before_at_line_of(instruction, instruction.nearest_with_line());
        let address = generic_address(builder, pointer);
        let bytes = builder.to_int(bytes, 64);
        let translated = match self.doubtful_loads.get(&instruction) {
            Some(&bit) => runtime.call("doubtful_load", ir::int(64), &[address, bytes, number(64, bit)]),
            None if self.checked && !instruction.is_atomic() => {
                runtime.call("checked_access", ir::int(64), &[address, bytes, number(32, effects.into())])
            }
            None => runtime.call("access", ir::int(64), &[address, bytes]),
        };
        if effects & READS != 0 && instruction.is_atomic_or_volatile() {
            runtime.call("poll", ir::void(), &[translated, bytes]);
        }
        instruction.set_operand(operand, builder.cast(opcode::INT_TO_PTR, translated, pointer.ty(), UNNAMED));
        if self.checked && instruction.is_atomic() {
            atomics::report_atomic(runtime, instruction, address, bytes);
        }
        if !self.amd && adds_floats(instruction) {
            runtime.before(instruction);
            let arguments = [address, translated, instruction.operand(1)];
            instruction.replace_and_erase(runtime.call("atomic_add_float", instruction.ty(), &arguments));
        }
    }
}

fn adds_floats(instruction: Value) -> bool {
    instruction.opcode() == opcode::ATOMIC_RMW
        && instruction.atomic_operation() == ATOMIC_FLOAT_ADD
        && instruction.ty().is_float()
}

pub fn generic_address(builder: Builder, pointer: Value) -> Value {
    if is_shared(pointer) { address_in_window(builder, pointer) } else { builder.to_int(pointer, 64) }
}

/// Only the low 32 bits of a shared pointer exist on a GPU.
fn address_in_window(builder: Builder, value: Value) -> Value {
    let offset = builder.apply(opcode::AND, builder.to_int(value, 64), number(64, u32::MAX.into()));
    builder.apply(opcode::OR, offset, number(64, SHARED_WINDOW))
}
