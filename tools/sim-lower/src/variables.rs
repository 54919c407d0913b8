//! Gives shared variables their addresses, and lists variables for the runtime.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use ompforge_sim_abi::{DYNAMIC_SLOT, FIRST_VARIABLE_SLOT, SHARED_WINDOW, SLOT_BYTES};

use crate::api::{Module, Value, opcode};
use crate::ir::{self, number};
use crate::memory::is_shared;

const MAX_SLOTS: usize = ((1 << 32) / SLOT_BYTES) as usize;

/// The facts for an `ompforge_sim_abi::Variable`.
#[derive(Clone)]
pub struct Variable {
    name: String,
    address: Value,
    pub bytes: u64,
    /// Only its identity is left once the variable is placed.
    global: Value,
}

impl Variable {
    fn new(module: Module, global: Value) -> Variable {
        let bytes = module.layout().allocated_bytes(global.value_type());
        Variable { name: global.name(), address: global.const_to_int(ir::int(64)), bytes, global }
    }
}

#[derive(Default)]
pub struct SharedVariables {
    pub in_slots: Vec<Variable>,
    pub in_frame: Vec<Variable>,
}

impl SharedVariables {
    /// Those among `globals`, which must have been gathered before the variables were placed.
    pub fn among(&self, globals: &HashSet<Value>) -> SharedVariables {
        let keep =
            |all: &[Variable]| all.iter().filter(|each| globals.contains(&each.global)).cloned().collect();
        SharedVariables { in_slots: keep(&self.in_slots), in_frame: keep(&self.in_frame) }
    }
}

pub fn place_shared(module: Module) -> Result<SharedVariables> {
    let mut placed = SharedVariables::default();
    for global in module.globals().into_iter().filter(|&global| is_shared(global)) {
        let variable = Variable::new(module, global);
        let (bytes, count) = (variable.bytes, placed.in_slots.len());
        let (offset, list) = match global.attached_number("absolute_symbol") {
            Some(address) => (address, Some(&mut placed.in_frame)),
            None if bytes == 0 => (DYNAMIC_SLOT as u64 * SLOT_BYTES, None),
            None => {
                let slot = FIRST_VARIABLE_SLOT + count;
                ensure!(slot < MAX_SLOTS, "the simulator takes at most {count} shared variables");
                ensure!(bytes <= SLOT_BYTES / 2, "{} needs {bytes} bytes of shared memory", variable.name);
                (slot as u64 * SLOT_BYTES, Some(&mut placed.in_slots))
            }
        };
        let address = number(64, SHARED_WINDOW + offset);
        if let Some(list) = list {
            list.push(Variable { address, ..variable });
        }
        make_table_entries_offsets(global);
        global.replace_uses(address.const_to_pointer(global.ty()));
        global.delete_global();
    }
    Ok(placed)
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

/// The variables in global and constant memory, once the shared ones are placed.
pub fn globals(module: Module) -> Vec<Variable> {
    let exists = |global: &Value| match global.name().as_str() {
        "stdout" => true,
        name => global.is_defined() && !name.starts_with("llvm."),
    };
    module.globals().into_iter().filter(exists).map(|global| Variable::new(module, global)).collect()
}

/// Makes an `ompforge_sim_abi::Variables`.
pub fn table(module: Module, variables: &[Variable]) -> Value {
    let describe =
        |each: &Variable| ir::record(&[module.add_string(&each.name), each.address, number(64, each.bytes)]);
    let entries: Vec<_> = variables.iter().map(describe).collect();
    ir::record(&[module.add_data(ir::record(&entries)), number(64, entries.len() as u64)])
}

/// The functions and variables that `function` refers to, directly or not.
pub fn referenced_by(function: Value) -> HashSet<Value> {
    let (mut seen, mut pending) = (HashSet::from([function]), vec![function]);
    while let Some(value) = pending.pop() {
        let operands = match value.as_function() {
            Some(function) => function.instructions().into_iter().flat_map(Value::operands).collect(),
            None => value.operands(),
        };
        pending.extend(operands.into_iter().filter_map(Value::as_constant).filter(|&next| seen.insert(next)));
    }
    seen
}
