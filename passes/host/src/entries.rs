//! The host's table of kernels, variables and requirements.

use crate::Offload;
use crate::launch::ABI;
use ompforge_abi::fingerprint::Respelling;
use ompforge_abi::host::{ENTRY_PREFIX, REQUIRES_ENTRY, UNIFIED_SHARED_MEMORY};
use ompforge_abi::symbol::{REGION_PREFIX, region_id};
use ompforge_llvm::{Global, Module, Value};

/// Each with what follows the prefix of its name.
fn entries(module: Module) -> impl Iterator<Item = (Global, String)> {
    module
        .globals()
        .into_iter()
        .filter_map(|record| Some((record, record.name().strip_prefix(ENTRY_PREFIX)?.into())))
}

fn field(record: Global, index: u32) -> Option<Value> {
    record.initializer().filter(|_| record.ty().has_fields(ABI.entry.fields))?.element(index)
}

/// Whether the program `requires unified_shared_memory`, so that a kernel can reach any host variable.
pub fn memory_is_unified(module: Module) -> bool {
    let requires_it = |record: Global| {
        let [flags, data] = [ABI.entry.flags, ABI.entry.data].map(|index| field(record, index)?.as_int());
        Some(flags? == REQUIRES_ENTRY && data? & UNIFIED_SHARED_MEMORY != 0)
    };
    // An entry that cannot be read might say so.
    entries(module).any(|(record, _)| requires_it(record) != Some(false))
}

/// See [`ompforge_abi::fingerprint`]. It outdates the names in `offload`. Returns whether the module changed.
pub fn name_kernels_after_configurations(offload: &Offload) -> bool {
    let shared = offload.launches.iter().filter(|launch| !launch.call.function().is_defined_only_here());
    let shared: Vec<&str> = shared.map(|launch| launch.kernel.as_str()).collect();
    let Some(entries) = Entry::of_kernels(offload.module).filter(|_| !shared.is_empty()) else {
        return false;
    };
    let kernels: Vec<&str> = entries.iter().map(|entry| entry.kernel.as_str()).collect();
    let images: Vec<&[u8]> = offload.images.iter().map(|(_, image)| &image[..]).collect();
    let Some(respelling) = Respelling::of(&kernels, &shared, &images) else { return false };
    for entry in &entries {
        respelling.name(&entry.kernel).inspect(|new| entry.rename(new));
    }
    for (global, mut image) in offload.images.iter().cloned() {
        respelling.apply(&mut image);
        global.set_initializer(offload.module.bytes(&image));
    }
    true
}

/// A kernel in the table, which names it for libomptarget. The linker merges its symbols by name.
struct Entry {
    kernel: String,
    record: Global,
    region: Global,
    name: Global,
}

impl Entry {
    /// `None` if any cannot be read.
    fn of_kernels(module: Module) -> Option<Vec<Entry>> {
        let read = |(record, kernel): (Global, String)| {
            let [region, name] =
                [ABI.entry.address, ABI.entry.name].map(|index| field(record, index)?.as_global());
            Some(Entry { kernel, record, region: region?, name: name? })
        };
        entries(module).filter(|(_, name)| name.starts_with(REGION_PREFIX)).map(read).collect()
    }

    fn rename(&self, new: &str) {
        self.name.set_initializer(self.name.module().string(new));
        self.region.value().set_name(&region_id(new));
        self.record.value().set_name(&format!("{ENTRY_PREFIX}{new}"));
    }
}
