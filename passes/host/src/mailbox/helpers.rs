//! The functions that all of a module's launches call to find their mailbox, and to see if they may use it.

use crate::launch::ABI;
use ompforge_abi::Advice;
use ompforge_abi::host::{self, MapType};
use ompforge_llvm::{AtomicOrdering, AtomicRMWBinOp, Builder, Function, Module, Value};
use ompforge_options::COPY_RESULTS_VARIABLE;

pub const MOST_BYTES: u64 = Advice::MOST_RESULT_BYTES;
/// Leaves room for a variable to keep the low bits of its address, and so its alignment.
pub const SLOT_BYTES: u64 = 2 * MOST_BYTES;
pub const SLOTS: usize = 32;
const GETENV: host::Function = host::Function { name: "getenv", signature: "pp" };
const MOST_DEVICES: u32 = 64;
/// In a device's cell, in place of its mailbox's address. Null means that it has none yet.
const TAKEN: u64 = 1;
/// A recording holds device memory only.
const VETOES: [&str; 2] = [COPY_RESULTS_VARIABLE, host::RECORD_VARIABLE];

/// Where a device's mailbox waits between launches.
pub fn cell(b: &Builder, device: Value) -> Value {
    const NAME: &str = "ompforge_mailboxes";
    let module = b.module();
    let cells = module
        .global(NAME)
        .unwrap_or_else(|| module.add_global(NAME, module.pointer(0).array(MOST_DEVICES.into()).zero(), 0));
    b.element(cells.value(), device, 8)
}

/// A function that all launches of a module share.
pub struct Helper {
    name: &'static str,
    signature: &'static str,
    body: fn(&Builder, &[Value]) -> Value,
}

pub fn helper(module: Module, helper: &Helper) -> Function {
    module.function(helper.name).unwrap_or_else(|| {
        let function = module.add_function(helper.name, module.function_type(helper.signature));
        function.add_flags(&["noinline", "nounwind"]);
        let b = function.define();
        b.position().set_operand(0, (helper.body)(&b, &function.parameters()));
        function
    })
}

fn call_library(b: &Builder, function: host::Function, arguments: &[Value]) -> Value {
    let ty = b.module().function_type(function.signature);
    b.call_pointer(ty, b.module().declare(function.name, ty, &[]).value(), arguments)
}

/// The number of the device that a launch names, or -1 unless that is a GPU with a cell.
pub const DEVICE: Helper = Helper {
    name: "ompforge_mailbox_device",
    signature: "il",
    body: |b, parameters| {
        let default = b.widen(call_library(b, host::DEFAULT_DEVICE, &[]));
        let device = b.select(b.eq(parameters[0], b.i64(u64::MAX)), default, parameters[0]);
        let devices = b.umin(call_library(b, host::DEVICE_COUNT, &[]), b.i32(MOST_DEVICES));
        let has_cell = b.ult(device, b.widen(devices));
        if ABI.maps_declared_variables_late {
            b.if_then(has_cell, |b| map_declared_variables(b, device));
        }
        b.select(has_cell, b.narrow(device), b.i32(u32::MAX))
    },
};

/// Runs a construct, here an update of nothing.
fn map_declared_variables(b: &Builder, device: Value) {
    let null = b.module().pointer(0).zero();
    call_library(b, host::UPDATE, &[&[null, device, b.i32(0)][..], &[null; 6]].concat());
}

/// Whether some bytes are not on the device, and no map of the launch but its own `entry` touches them.
/// Takes the maps' starts, sizes and types, their number, that entry, the first byte, the length and the device.
pub const IS_UNMAPPED: Helper = Helper {
    name: "ompforge_mailbox_suits",
    signature: "tppplllli",
    body: |b, parameters| {
        let &[starts, sizes, types, count, entry, start, bytes, device] = parameters else {
            unreachable!("see the signature")
        };
        let [_, touched] = b.repeat_rolled([b.i64(0), b.bool(false)], |b, [other, touched]| {
            // The upper half of a 32-bit argument is undefined.
            let [other_start, other_bytes, ty] =
                [starts, sizes, types].map(|list| b.freeze(b.load(count.ty(), b.element(list, other, 8))));
            // A pointer is mapped as a section of no bytes, and may point just past the variable.
            let reach = b.add(bytes, b.widen(b.is_zero(other_bytes)));
            let touches =
                b.or(b.ult(b.sub(other_start, start), reach), b.ult(b.sub(start, other_start), other_bytes));
            let counts = b.and(b.ne(other, entry), b.is_zero(b.and(ty, b.i64(MapType::ATTACH))));
            let next = b.add(other, b.i64(1));
            (b.ult(next, count), [next, b.or(touched, b.and(touches, counts))])
        });
        let alone = b.and(b.not(touched), b.ne(device, b.i32(u32::MAX)));
        let absent = |b: &Builder| {
            // An implicit map may find any part of its variable on the device.
            let [_, present] = b.repeat_rolled([b.i64(0), b.i32(0)], |b, [byte, _]| {
                let arguments = [b.convert(b.add(start, byte), starts.ty()), device];
                let (next, present) = (b.add(byte, b.i64(1)), call_library(b, host::IS_PRESENT, &arguments));
                (b.and(b.is_zero(present), b.ult(next, bytes)), [next, present])
            });
            [b.is_zero(present)]
        };
        b.if_else(alone, absent, |b| [b.bool(false)])[0]
    },
};

/// A device's mailbox, or null. If none can be made, the cell stays taken.
pub const TAKE: Helper = Helper {
    name: "ompforge_mailbox_take",
    signature: "pi",
    body: |b, parameters| {
        let (module, device) = (b.module(), parameters[0]);
        let (null, taken) = (module.pointer(0).zero(), b.convert(b.i64(TAKEN), module.pointer(0)));
        let found = b.atomic(AtomicRMWBinOp::Xchg, cell(b, device), taken, "");
        b.fence(AtomicOrdering::Acquire, "");
        let make = |b: &Builder| {
            let is_unset = |name: &str| {
                let name = module.add_global("mailbox.veto", module.string(name), 0).value();
                b.is_zero(call_library(b, GETENV, &[name]))
            };
            let allowed = VETOES.into_iter().fold(b.bool(true), |others, name| b.and(others, is_unset(name)));
            let arguments = [b.i64(SLOTS as u64 * SLOT_BYTES), device];
            let allocate = |b: &Builder| [call_library(b, host::ALLOCATE_PINNED, &arguments)];
            b.if_else(allowed, allocate, |_| [null])
        };
        b.if_else(b.is_zero(found), make, |b| [b.select(b.eq(found, taken), null, found)])[0]
    },
};
