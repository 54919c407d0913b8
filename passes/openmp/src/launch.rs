//! The host's side of a kernel: the call that launches it, and the variables that it maps.

use crate::abi;
use ompforge_llvm::{Builder, Module, Op, Value};

const LAUNCHER: &str = "__tgt_target_kernel";
const NO_WAIT: i64 = 1;
const REQUIRES_ENTRY: i64 = 16;
const UNIFIED_SHARED_MEMORY: i64 = 8;

/// A call of libomptarget that launches a kernel.
pub struct Launch {
    pub call: Value,
    pub kernel: String,
}

/// The fields of the launch's argument record, by offset.
#[derive(Clone, Copy)]
pub enum LaunchField {
    Version = 0,
    /// Arrays with an element for each map: what the kernel's parameter stands for, the first byte
    /// that is mapped, the length and the [`MapType`].
    Bases = 8,
    Starts = 16,
    Sizes = 24,
    Types = 32,
    Mappers = 48,
    /// 64 bits; zero if unknown.
    Iterations = 56,
    Flags = 64,
    /// 32 bits; zero without a clause.
    Teams = 72,
    Threads = 84,
}

/// How libomptarget treats one entry in a launch's list of maps.
#[derive(Clone, Copy, PartialEq)]
pub struct MapType(pub u64);

impl MapType {
    const TO_AND_FROM: u64 = 3;
    const PARAMETER: u64 = 0x20;
    const LITERAL: u64 = 0x100;
    const IMPLICIT: u64 = 0x200;
    pub const ATTACH: u64 = 0x4000;
    const PARENT_SHIFT: u32 = 48;

    /// The kernel gets the entry's base as it is.
    pub const BY_VALUE: MapType = MapType(MapType::LITERAL | MapType::PARAMETER);

    pub fn is_parameter(self) -> bool {
        self.0 & MapType::PARAMETER != 0
    }

    /// Whether this is a parameter with `map(tofrom)` and no modifier.
    pub fn is_plain_round_trip(self) -> bool {
        self.0 & !MapType::IMPLICIT == MapType::TO_AND_FROM | MapType::PARAMETER
    }

    /// Whether the entry maps nothing, but makes the pointer at its base point to the device's copy of its start.
    pub fn is_attachment(self) -> bool {
        self.0 & MapType::ATTACH != 0
    }

    pub fn is_member_of(self, entry: usize) -> bool {
        self.0 >> MapType::PARENT_SHIFT == entry as u64 + 1
    }
}

impl Launch {
    pub fn all(host: Module) -> Vec<Launch> {
        let calls = host.function(LAUNCHER).into_iter().flat_map(|launcher| launcher.value().users());
        let read = |call: Value| {
            let [.., region, _] = call.calls(LAUNCHER).then(|| call.arguments())?[..] else {
                return None;
            };
            let kernel = region.name().strip_prefix('.')?.strip_suffix(".region_id")?.into();
            Some(Launch { call, kernel })
        };
        calls.filter_map(read).collect()
    }

    /// Whether the program `requires unified_shared_memory`, so that a kernel can reach any host variable.
    pub fn memory_is_unified(host: Module) -> bool {
        let entries = host.globals().into_iter().filter(|each| each.name().starts_with(abi::ENTRY_PREFIX));
        let requires_it = |entry: Value| {
            let layout = abi::Entry::layout(entry.ty())?;
            let [flags, data] = [layout.flags, layout.data].map(|field| entry.element(field)?.as_int());
            Some(flags? == REQUIRES_ENTRY && data? & UNIFIED_SHARED_MEMORY != 0)
        };
        // An entry that cannot be read might say so.
        entries.map(|entry| requires_it(entry.initializer()?)).any(|answer| answer != Some(false))
    }

    /// Whether the argument record is the one that [`LaunchField`] describes.
    pub fn has_known_layout(&self) -> bool {
        let record = self.call.arguments().last().copied().filter(|record| record.has_op(Op::Alloca));
        self.call.arguments().len() == 6
            && record.is_some_and(|record| abi::has_fields(record.allocated_type(), abi::LAUNCH_ARGUMENTS))
            && self.stored(LaunchField::Version).and_then(Value::as_int)
                == Some(abi::LAUNCH_ARGUMENTS_VERSION)
    }

    pub fn field(&self, b: &Builder, field: LaunchField) -> Value {
        b.offset(self.call.operand(5), b.i64(field as u64))
    }

    /// 64 bits; -1 stands for the default device.
    pub fn device(&self) -> Value {
        self.call.operand(1)
    }

    /// The types of the maps, if the call waits for its kernel and no user-defined mapper adds more.
    pub fn settled_maps(&self) -> Option<Vec<MapType>> {
        let waits = self.call.has_op(Op::Call) && self.stored(LaunchField::Flags)?.as_int()? & NO_WAIT == 0;
        let types = self.stored(LaunchField::Types)?.as_global()?.fixed_contents()?;
        let types =
            (0..).map_while(|index| types.element(index)).map(|ty| Some(MapType(ty.as_int()? as u64)));
        (waits && self.stored(LaunchField::Mappers)?.is_zero()).then(|| types.collect())?
    }

    /// What clang stores in a field right before the call.
    fn stored(&self, field: LaunchField) -> Option<Value> {
        let module = self.call.module();
        let (record, start) = module.base_and_offset(self.call.operand(5));
        let earlier = std::iter::successors(self.call.previous(), |each| each.previous());
        let mut stores = earlier.filter(|each| each.has_op(Op::Store));
        let is_field =
            |store: &Value| module.base_and_offset(store.operand(1)) == (record, start + field as i64);
        stores.find(is_field).map(|store| store.operand(0))
    }
}
