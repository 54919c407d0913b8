//! The host's half of `omp-reduce`: a reduction's variable travels in a *mailbox*, a page of pinned host
//! memory that the GPU reads and writes directly.
//!
//! ```text
//! allocate; copy to the device; launch(copy);   =>   *mailbox = sum; launch(mailbox); sum = *mailbox;
//! copy from the device; free
//! ```
//!
//! Each device has one mailbox, which a launch holds until it ends. A launch that finds it taken, or whose
//! variable is mapped already or overlaps another of its maps, goes libomptarget's way.

use ompforge_llvm::{AtomicOrdering, AtomicRMWBinOp, Builder, Function, Module, Type, Value};
use ompforge_openmp::{Launch, LaunchField, MapType};
use ompforge_options::COPY_RESULTS_VARIABLE;

pub const MOST_BYTES: u64 = 64;
/// Leaves room for a variable to keep the low bits of its address, and so its alignment.
const SLOT_BYTES: u64 = 2 * MOST_BYTES;
const SLOTS: usize = 32;
const MOST_DEVICES: u32 = 64;
/// In a device's cell, in place of its mailbox's address. Null means that it has none yet.
const TAKEN: u64 = 1;
/// A recording holds device memory only.
const VETOES: [&str; 2] = [COPY_RESULTS_VARIABLE, "LIBOMPTARGET_RECORD"];

struct Variable {
    /// The address of its element of [`LaunchField::Bases`].
    base_field: Value,
    base: Value,
    start: Value,
    bytes: Value,
}

/// `parameters` has a bit for each of the kernel's parameters that takes a total.
pub fn use_mailbox(launch: &Launch, parameters: u64) {
    let Some(mut types) = launch.settled_maps() else { return };
    let entries = suitable_entries(&types, parameters);
    if entries.is_empty() {
        return;
    }
    let (b, module) = (Builder::before(launch.call), launch.call.module());
    let pointer = module.pointer(0);
    let [bases, starts, sizes] = [LaunchField::Bases, LaunchField::Starts, LaunchField::Sizes]
        .map(|field| b.load(pointer, launch.field(&b, field)));
    let variables: Vec<Variable> =
        entries.iter().map(|&entry| Variable::load(&b, [bases, starts, sizes], entry)).collect();

    let device = b.call(helper(module, &DEVICE), &[launch.device()]);
    let all_free = entries.iter().fold(b.bool(true), |others, &entry| {
        let arguments = [starts, sizes, b.i64(types.len() as u64), b.i64(entry as u64), device];
        b.and(others, b.call(helper(module, &IS_FREE), &arguments))
    });
    let take = |b: &Builder| [b.call(helper(module, &TAKE), &[device])];
    let [mailbox] = b.if_else(all_free, take, |_| [pointer.zero()]);
    let has_mailbox = b.not(b.is_zero(mailbox));

    entries.iter().for_each(|&entry| types[entry] = MapType::BY_VALUE);
    b.if_then(has_mailbox, |b| {
        b.store(constant_list(module, &types), launch.field(b, LaunchField::Types));
        variables.iter().enumerate().for_each(|(slot, variable)| variable.post(b, mailbox, slot));
    });
    Builder::after(launch.call).if_then(has_mailbox, |b| {
        // After a failed launch the slots still hold the old values.
        variables.iter().enumerate().for_each(|(slot, variable)| variable.collect(b, mailbox, slot));
        b.fence(AtomicOrdering::Release, "");
        b.atomic(AtomicRMWBinOp::Xchg, cell(b, device), mailbox, "");
    });
}

fn suitable_entries(types: &[MapType], parameters: u64) -> Vec<usize> {
    let by_parameter = (0..types.len()).filter(|&entry| types[entry].is_parameter()).zip(0..u64::BITS);
    let results = by_parameter.filter(|&(_, bit)| parameters >> bit & 1 == 1).map(|(entry, _)| entry);
    let is_plain = |&entry: &usize| {
        types[entry].is_plain_round_trip() && !types.iter().any(|other| other.is_member_of(entry))
    };
    results.filter(is_plain).take(SLOTS).collect()
}

fn constant_list(module: Module, types: &[MapType]) -> Value {
    let words: Vec<Value> = types.iter().map(|ty| module.int(64).constant(ty.0)).collect();
    let list = module.add_global("mailbox.types", module.int(64).array_constant(&words), 0);
    list.set_read_only();
    list.value()
}

impl Variable {
    fn load(b: &Builder, lists: [Value; 3], entry: usize) -> Variable {
        let [base_field, start, bytes] = lists.map(|list| b.offset(list, b.i64(8 * entry as u64)));
        let (pointer, word) = (b.module().pointer(0), b.module().int(64));
        Variable {
            base_field,
            base: b.load(pointer, base_field),
            start: b.load(pointer, start),
            bytes: b.load(word, bytes),
        }
    }

    fn place(&self, b: &Builder, mailbox: Value, slot: usize) -> Value {
        let low_bits = b.urem(number(b, self.start), b.i64(MOST_BYTES));
        b.offset(mailbox, b.add(b.i64(slot as u64 * SLOT_BYTES), low_bits))
    }

    fn post(&self, b: &Builder, mailbox: Value, slot: usize) {
        let place = self.place(b, mailbox, slot);
        self.copy(b, place, self.start);
        // An array section may start past the parameter's address.
        b.store(b.offset(place, b.sub(number(b, self.base), number(b, self.start))), self.base_field);
    }

    fn collect(&self, b: &Builder, mailbox: Value, slot: usize) {
        self.copy(b, self.start, self.place(b, mailbox, slot));
        b.store(self.base, self.base_field);
    }

    fn copy(&self, b: &Builder, to: Value, from: Value) {
        b.intrinsic(
            "llvm.memcpy",
            &[to.ty(), from.ty(), self.bytes.ty()],
            &[to, from, self.bytes, b.bool(false)],
        );
    }
}

fn number(b: &Builder, pointer: Value) -> Value {
    b.convert(pointer, b.module().int(64))
}

/// Where a device's mailbox waits between launches.
fn cell(b: &Builder, device: Value) -> Value {
    const NAME: &str = "ompforge_mailboxes";
    let module = b.module();
    let cells = module
        .global(NAME)
        .unwrap_or_else(|| module.add_global(NAME, module.pointer(0).array(MOST_DEVICES.into()).zero(), 0));
    b.element(cells.value(), device, 8)
}

/// A function that all launches of a module share.
struct Helper {
    name: &'static str,
    /// The widths of the result and the parameters, with zero for a pointer.
    signature: &'static [u32],
    body: fn(&Builder, &[Value]) -> Value,
}

fn helper(module: Module, helper: &Helper) -> Function {
    module.function(helper.name).unwrap_or_else(|| {
        let function = module.add_function(helper.name, function_type(module, helper.signature));
        function.add_flags(&["noinline", "nounwind"]);
        let b = function.define();
        b.position().set_operand(0, (helper.body)(&b, &function.parameters()));
        function
    })
}

fn function_type(module: Module, signature: &[u32]) -> Type {
    let types: Vec<Type> =
        signature.iter().map(|&bits| if bits == 0 { module.pointer(0) } else { module.int(bits) }).collect();
    types[0].function(&types[1..])
}

fn call_library(b: &Builder, name: &str, signature: &[u32], arguments: &[Value]) -> Value {
    let ty = function_type(b.module(), signature);
    b.call_pointer(ty, b.module().declare(name, ty, &[]).value(), arguments)
}

/// The number of the device that a launch names, or -1 unless that is a GPU with a cell.
const DEVICE: Helper = Helper {
    name: "ompforge_mailbox_device",
    signature: &[32, 64],
    body: |b, parameters| {
        let default = b.widen(call_library(b, "omp_get_default_device", &[32], &[]));
        let device = b.select(b.eq(parameters[0], b.i64(u64::MAX)), default, parameters[0]);
        let devices = b.umin(call_library(b, "omp_get_num_devices", &[32], &[]), b.i32(MOST_DEVICES));
        b.select(b.ult(device, b.widen(devices)), b.narrow(device), b.i32(u32::MAX))
    },
};

/// Whether the kernel can reach an entry's memory through that entry alone, and it fits a slot.
const IS_FREE: Helper = Helper {
    name: "ompforge_mailbox_suits",
    signature: &[1, 0, 0, 64, 64, 32],
    body: |b, parameters| {
        let &[starts, sizes, count, entry, device] = parameters else { unreachable!("see the signature") };
        // The upper half of a 32-bit argument is undefined.
        let range = |b: &Builder, entry| {
            [starts, sizes].map(|list| b.freeze(b.load(count.ty(), b.element(list, entry, 8))))
        };
        let [start, bytes] = range(b, entry);
        let [_, touching] = b.repeat_rolled([b.i64(0), b.i64(0)], |b, [other, touching]| {
            let [other_start, other_bytes] = range(b, other);
            // A pointer is mapped as a section of no bytes, and may point just past the variable.
            let reach = b.add(bytes, b.widen(b.is_zero(other_bytes)));
            let touches =
                b.or(b.ult(b.sub(other_start, start), reach), b.ult(b.sub(start, other_start), other_bytes));
            let next = b.add(other, b.i64(1));
            (b.ult(next, count), [next, b.add(touching, b.widen(touches))])
        });
        let fits = b.ult(b.sub(bytes, b.i64(1)), b.i64(MOST_BYTES));
        let alone = b.and(b.and(fits, b.eq(touching, b.i64(1))), b.ne(device, b.i32(u32::MAX)));
        let absent = |b: &Builder| {
            // An implicit map may find any part of its variable on the device.
            let [_, present] = b.repeat_rolled([b.i64(0), b.i32(0)], |b, [byte, _]| {
                let arguments = [b.convert(b.add(start, byte), starts.ty()), device];
                let (next, present) = (
                    b.add(byte, b.i64(1)),
                    call_library(b, "omp_target_is_present", &[32, 0, 32], &arguments),
                );
                (b.and(b.is_zero(present), b.ult(next, bytes)), [next, present])
            });
            [b.is_zero(present)]
        };
        b.if_else(alone, absent, |b| [b.bool(false)])[0]
    },
};

/// A device's mailbox, or null. If none can be made, the cell stays taken.
const TAKE: Helper = Helper {
    name: "ompforge_mailbox_take",
    signature: &[0, 32],
    body: |b, parameters| {
        let (module, device) = (b.module(), parameters[0]);
        let (null, taken) = (module.pointer(0).zero(), b.convert(b.i64(TAKEN), module.pointer(0)));
        let found = b.atomic(AtomicRMWBinOp::Xchg, cell(b, device), taken, "");
        b.fence(AtomicOrdering::Acquire, "");
        let make = |b: &Builder| {
            let is_unset = |name: &str| {
                let name = module.add_global("mailbox.veto", module.string(name), 0).value();
                b.is_zero(call_library(b, "getenv", &[0, 0], &[name]))
            };
            let allowed = VETOES.into_iter().fold(b.bool(true), |others, name| b.and(others, is_unset(name)));
            let arguments = [b.i64(SLOTS as u64 * SLOT_BYTES), device];
            let allocate =
                |b: &Builder| [call_library(b, "llvm_omp_target_alloc_host", &[0, 64, 32], &arguments)];
            b.if_else(allowed, allocate, |_| [null])
        };
        b.if_else(b.is_zero(found), make, |b| [b.select(b.eq(found, taken), null, found)])[0]
    },
};
