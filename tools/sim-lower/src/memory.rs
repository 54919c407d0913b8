//! Gives shared variables their addresses and sends memory accesses through the runtime.

use anyhow::{Result, ensure};
use ompforge_sim_abi::{DYNAMIC_SLOT, FIRST_VARIABLE_SLOT, SHARED_WINDOW, SLOT_BYTES};

use crate::api::{Builder, Module, Value, opcode};
use crate::ir::{self, UNNAMED, number};
use crate::runtime::Runtime;

const SHARED_ADDRESS_SPACE: u32 = 3;
const MAX_SLOTS: usize = ((1 << 32) / SLOT_BYTES) as usize;

fn is_shared(pointer: Value) -> bool {
    pointer.ty().is_pointer() && pointer.ty().address_space() == SHARED_ADDRESS_SPACE
}

/// Returns the sizes of the variables that get a slot each.
pub fn place_shared_variables(module: Module) -> Result<Vec<u64>> {
    let mut sizes = Vec::new();
    for variable in module.globals().into_iter().filter(|&global| is_shared(global)) {
        let bytes = module.layout().allocated_bytes(variable.value_type());
        let offset = match variable.attached_number("absolute_symbol") {
            Some(address) => address,
            None if bytes == 0 => DYNAMIC_SLOT as u64 * SLOT_BYTES,
            None => {
                let slot = FIRST_VARIABLE_SLOT + sizes.len();
                ensure!(slot < MAX_SLOTS, "the simulator takes at most {} shared variables", sizes.len());
                ensure!(bytes <= SLOT_BYTES / 2, "{} needs {bytes} bytes of shared memory", variable.name());
                sizes.push(bytes);
                slot as u64 * SLOT_BYTES
            }
        };
        make_table_entries_offsets(variable);
        variable.replace_uses(number(64, SHARED_WINDOW + offset).const_to_pointer(variable.ty()));
        variable.delete_global();
    }
    Ok(sizes)
}

/// AMD's lookup tables hold addresses as 32-bit constants, and the assembler refuses to cut a larger one.
fn make_table_entries_offsets(address: Value) {
    for user in address.users().into_iter().filter_map(Value::as_constant_expression) {
        if user.ty() == ir::int(32) {
            let offset = address.const_to_int(ir::int(64)).const_subtract(number(64, SHARED_WINDOW));
            user.replace_uses(offset.const_truncate(user.ty()));
        } else if user.constant_opcode() == opcode::GEP {
            make_table_entries_offsets(user);
        }
    }
}

pub fn check_accesses(runtime: &Runtime, instruction: Value) {
    let size_of = |value: Value| number(64, runtime.module.layout().stored_bytes(value.ty()));
    match instruction.opcode() {
        opcode::LOAD => {
            let polls = instruction.ordering() != 0 || instruction.is_volatile() != 0;
            check(runtime, instruction, 0, size_of(instruction), polls);
        }
        opcode::STORE => check(runtime, instruction, 1, size_of(instruction.operand(0)), false),
        opcode::ATOMIC_RMW | opcode::CMPXCHG => {
            check(runtime, instruction, 0, size_of(instruction.operand(1)), true)
        }
        // Lookup tables hold shared addresses as plain offsets.
        opcode::INT_TO_PTR if is_shared(instruction) => {
            instruction
                .set_operand(0, address_in_window(runtime.before(instruction), instruction.operand(0)));
        }
        opcode::CALL => {
            let pointers = match instruction.callee().name().split('.').take(2).collect::<Vec<_>>()[..] {
                ["llvm", "memcpy" | "memmove"] => 2,
                ["llvm", "memset"] => 1,
                _ => 0,
            };
            (0..pointers).for_each(|index| check(runtime, instruction, index, instruction.operand(2), false));
            for index in 0..instruction.argument_count() {
                if let Some(ty) = instruction.copied_type(index) {
                    let bytes = number(64, runtime.module.layout().stored_bytes(ty));
                    check(runtime, instruction, index, bytes, false);
                }
            }
        }
        _ => {}
    }
}

fn check(runtime: &Runtime, instruction: Value, operand: u32, bytes: Value, polls: bool) {
    let pointer = instruction.operand(operand);
    if is_own_stack(pointer) {
        return;
    }
    let builder = runtime.before(instruction);
    let address =
        if is_shared(pointer) { address_in_window(builder, pointer) } else { builder.to_int(pointer, 64) };
    let bytes = builder.to_int(bytes, 64);
    let translated = runtime.call("access", ir::int(64), &[address, bytes]);
    if polls {
        runtime.call("poll", ir::void(), &[translated, bytes]);
    }
    instruction.set_operand(operand, builder.cast(opcode::INT_TO_PTR, translated, pointer.ty(), UNNAMED));
}

/// Only the low 32 bits of a shared pointer exist on a GPU.
fn address_in_window(builder: Builder, value: Value) -> Value {
    let offset = builder.apply(opcode::AND, builder.to_int(value, 64), number(64, u32::MAX.into()));
    builder.apply(opcode::OR, offset, number(64, SHARED_WINDOW))
}

fn is_own_stack(pointer: Value) -> bool {
    match pointer.as_instruction().map(Value::opcode) {
        Some(opcode::ALLOCA) => true,
        Some(opcode::GEP | opcode::ADDRSPACE_CAST) => is_own_stack(pointer.operand(0)),
        _ => false,
    }
}
