//! The host's side of a kernel: the call that launches it, and the variables that it maps.

use ompforge_abi::host::{LAUNCH, MapType, NO_WAIT};
use ompforge_abi::queueing::SMALLEST_WATCHED;
use ompforge_abi::symbol::kernel_of_region_id;
use ompforge_abi::{Abi, LaunchArguments};
use ompforge_llvm::{Builder, LLVM_VERSION, Module, Op, Value};
use std::cell::Cell;

pub const ABI: &Abi = Abi::of(LLVM_VERSION);
pub const FIELDS: &LaunchArguments = &ABI.launch_arguments;

/// A call of libomptarget that launches a kernel.
pub struct Launch {
    pub call: Value,
    pub kernel: String,
    /// Whether the call and its argument record are those that [`FIELDS`] describes.
    pub has_known_layout: bool,
    /// Whether it names data to copy that may be too large to compare.
    pub may_map_arrays: bool,
    /// The first call of the code that gives it a mailbox.
    pub mailbox_device: Cell<Option<Value>>,
}

impl Launch {
    pub fn all(host: Module) -> Vec<Launch> {
        let Some(launcher) = host.function(LAUNCH.name) else { return Vec::new() };
        let read = |call: Value| {
            let [.., region, _] = (call.callee() == Some(launcher)).then(|| call.arguments())?[..] else {
                return None;
            };
            let launch = Launch {
                call,
                kernel: kernel_of_region_id(&region.name())?.into(),
                has_known_layout: false,
                may_map_arrays: false,
                mailbox_device: Cell::new(None),
            };
            let has_known_layout = launch.matches_fields();
            Some(Launch {
                has_known_layout,
                may_map_arrays: has_known_layout && launch.names_arrays(),
                ..launch
            })
        };
        launcher.value().users().into_iter().filter_map(read).collect()
    }

    fn matches_fields(&self) -> bool {
        let is_record =
            |record: Value| record.has_op(Op::Alloca) && record.allocated_type().has_fields(FIELDS.fields);
        self.call.signature().eq(LAUNCH.signature.chars())
            && is_record(self.call.operand(5))
            && self.stored(0).and_then(Value::as_int) == Some(FIELDS.version)
    }

    pub fn field(&self, b: &Builder, offset: u64) -> Value {
        b.offset(self.call.operand(5), b.i64(offset))
    }

    /// 64 bits; -1 stands for the default device.
    pub fn device(&self) -> Value {
        self.call.operand(1)
    }

    /// The types of the maps, if the call waits for its kernel and no user-defined mapper adds more.
    pub fn final_maps(&self) -> Option<Vec<MapType>> {
        self.maps().filter(|_| self.call.has_op(Op::Call) && self.waits() == Some(true))
    }

    /// Whether it is a `nowait` region that copies nothing if its data is on the device.
    pub fn is_task_without_copies(&self) -> bool {
        let is_inert = |maps: Vec<MapType>| maps.iter().all(|each| each.is_inert_if_present());
        self.waits() == Some(false) && self.maps().is_some_and(is_inert)
    }

    /// Whether the region's parameter of this number is copied to the device, unless it is there.
    pub fn uploads(&self, parameter: usize) -> bool {
        let map = self.maps().into_iter().flatten().filter(|map| map.is_parameter()).nth(parameter);
        map.is_some_and(|map| map.copies() && map.0 & MapType::TO != 0)
    }

    fn names_arrays(&self) -> bool {
        let sizes = self.stored(FIELDS.sizes).and_then(|sizes| sizes.as_global()?.fixed_contents());
        let is_large = |index| {
            let bytes = sizes.and_then(|sizes| sizes.element(index)?.as_int());
            bytes.is_none_or(|bytes| bytes as u64 >= SMALLEST_WATCHED)
        };
        let maps = self.maps().filter(|maps| maps.iter().all(|map| map.may_find_present()));
        maps.is_some_and(|maps| maps.into_iter().zip(0..).any(|(map, index)| map.copies() && is_large(index)))
    }

    fn waits(&self) -> Option<bool> {
        Some(self.stored(FIELDS.flags)?.as_int()? & NO_WAIT == 0)
    }

    fn maps(&self) -> Option<Vec<MapType>> {
        let types = self.stored(FIELDS.types)?.as_global()?.fixed_contents()?;
        let types =
            (0..).map_while(|index| types.element(index)).map(|ty| Some(MapType(ty.as_int()? as u64)));
        self.stored(FIELDS.mappers)?.is_zero().then(|| types.collect())?
    }

    /// What is stored in a field right before the call. flang has optimized that code once already, so a
    /// `memset` or a vector may fill several fields.
    fn stored(&self, offset: u64) -> Option<Value> {
        let module = self.call.module();
        let (record, start) = module.base_and_offset(self.call.operand(5));
        // The field's distance from where a write begins, if the write covers it.
        let within = |address: Value, bytes: u64| {
            let (base, first) = module.base_and_offset(address);
            u64::try_from(start + offset as i64 - first)
                .ok()
                .filter(|&skipped| base == record && skipped < bytes)
        };
        let value = |write: Value| {
            if write.callee_starts_with("llvm.memset") {
                within(write.operand(0), write.operand(2).as_int()? as u64)?;
                return Some(write.operand(1).is_zero().then(|| module.int(64).zero()));
            }
            let whole = write.has_op(Op::Store).then(|| write.operand(0))?;
            let skipped = within(write.operand(1), module.size_of(whole.ty()))?;
            let part = module.size_of(whole.ty().scalar());
            Some(match whole.ty() == whole.ty().scalar() {
                true => (skipped == 0).then_some(whole),
                false => whole.element((skipped / part) as u32),
            })
        };
        std::iter::successors(self.call.previous(), |each| each.previous()).find_map(value)?
    }
}
