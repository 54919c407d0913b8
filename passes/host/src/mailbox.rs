//! A reduction's variable travels in a *mailbox*, a page of pinned host
//! memory that the GPU reads and writes directly.
//!
//! ```text
//! allocate; copy to the device; launch(copy);   =>   *mailbox = sum; launch(mailbox); sum = *mailbox;
//! copy from the device; free
//! ```
//!
//! Each device has one mailbox, which a launch holds until it ends. A launch that finds it taken, or whose
//! variable is mapped already, overlaps another of its maps or takes part in attaching a pointer, goes
//! libomptarget's way.

use crate::launch::{ABI, FIELDS, Launch};
use crate::runtime::{self, MAILBOX_DEVICE, MAILBOX_RETURN, MAILBOX_SUITS, MAILBOX_TAKE};
use ompforge_abi::Advice;
use ompforge_abi::host::MapType;
use ompforge_llvm::{Builder, Module, Value};

const MOST_BYTES: u64 = Advice::MOST_RESULT_BYTES;
/// Leaves room for a variable to keep the low bits of its address, and so its alignment.
const SLOT_BYTES: u64 = 2 * MOST_BYTES;
const SLOTS: usize = 32;

struct Variable {
    /// The address of its element of the launch's bases.
    base_field: Value,
    base: Value,
    start: Value,
    bytes: Value,
}

/// `parameters` has a bit for each of the kernel's parameters that takes a total.
pub fn use_mailbox(launch: &Launch, parameters: u64) {
    let Some(mut types) = launch.final_maps() else { return };
    let entries = suitable_entries(&types, parameters);
    if entries.is_empty() {
        return;
    }
    let (b, module) = (Builder::before(launch.call), launch.call.module());
    let pointer = module.pointer(0);
    let lists = [FIELDS.bases, FIELDS.starts, FIELDS.sizes, FIELDS.types];
    let [bases, starts, sizes, type_list] = lists.map(|field| b.load(pointer, launch.field(&b, field)));
    let load = |entry: usize| Variable::load(&b, [bases, starts, sizes], entry);
    let variables: Vec<Variable> = entries.iter().map(|&entry| load(entry)).collect();
    let attachments: Vec<Variable> =
        (0..types.len()).filter(|&each| types[each].is_attachment()).map(load).collect();

    let is_late = b.i64(ABI.maps_declared_variables_late.into());
    let device = runtime::call(&b, &MAILBOX_DEVICE, &[launch.device(), is_late, b.i64(0)]);
    launch.mailbox_device.set(Some(device));
    let count = b.i64(types.len() as u64);
    let is_unmapped = |b: &Builder, entry, start, bytes| {
        let arguments = [starts, sizes, type_list, count, entry, start, bytes, device];
        [b.not(b.is_zero(runtime::call(b, &MAILBOX_SUITS, &arguments)))]
    };
    let mut all_free = b.bool(true);
    for (&entry, variable) in entries.iter().zip(&variables) {
        let fits = b.ult(b.sub(variable.bytes, b.i64(1)), b.i64(MOST_BYTES));
        let own = |b: &Builder| is_unmapped(b, b.i64(entry as u64), variable.start, variable.bytes);
        [all_free] = b.if_else(b.and(all_free, fits), own, |b| [b.bool(false)]);
        for attachment in &attachments {
            // A pointer to the variable is attached only if the pointer is on the device itself.
            let stays_on_host = |b: &Builder| is_unmapped(b, count, attachment.base, attachment.bytes);
            let points_here = b.and(all_free, variable.holds(&b, attachment.start));
            [all_free] = b.if_else(points_here, stays_on_host, |_| [all_free]);
            all_free = b.and(all_free, b.not(variable.holds(&b, attachment.base)));
        }
    }
    let take = |b: &Builder| [runtime::call(b, &MAILBOX_TAKE, &[device, b.i64(SLOTS as u64 * SLOT_BYTES)])];
    let [mailbox] = b.if_else(all_free, take, |_| [pointer.zero()]);
    let has_mailbox = b.not(b.is_zero(mailbox));

    entries.iter().for_each(|&entry| types[entry] = MapType::BY_VALUE);
    b.if_then(has_mailbox, |b| {
        b.store(constant_list(module, &types), launch.field(b, FIELDS.types));
        variables.iter().enumerate().for_each(|(slot, variable)| variable.post(b, mailbox, slot));
    });
    Builder::after(launch.call).if_then(has_mailbox, |b| {
        // After a failed launch the slots still hold the old values.
        variables.iter().enumerate().for_each(|(slot, variable)| variable.collect(b, mailbox, slot));
        runtime::call(b, &MAILBOX_RETURN, &[device, mailbox]);
    });
}

/// Lets the runtime remember that a variable is not mapped, until the next drain.
pub fn note_queued(launch: &Launch) {
    launch.mailbox_device.get().inspect(|call| call.set_operand(2, call.ty().constant(1)));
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

    fn holds(&self, b: &Builder, address: Value) -> Value {
        b.ult(b.sub(number(b, address), number(b, self.start)), self.bytes)
    }

    fn place(&self, b: &Builder, mailbox: Value, slot: usize) -> Value {
        let low_bits = b.urem(number(b, self.start), b.i64(MOST_BYTES));
        b.offset(mailbox, b.add(b.i64(slot as u64 * SLOT_BYTES), low_bits))
    }

    fn post(&self, b: &Builder, mailbox: Value, slot: usize) {
        let place = self.place(b, mailbox, slot);
        b.copy_bytes(place, self.start, self.bytes);
        // An array section may start past the parameter's address.
        b.store(b.offset(place, b.sub(number(b, self.base), number(b, self.start))), self.base_field);
    }

    fn collect(&self, b: &Builder, mailbox: Value, slot: usize) {
        b.copy_bytes(self.start, self.place(b, mailbox, slot), self.bytes);
        b.store(self.base, self.base_field);
    }
}

fn number(b: &Builder, pointer: Value) -> Value {
    b.convert(pointer, b.module().int(64))
}
