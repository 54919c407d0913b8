//! The records that clang and the runtimes share, for each LLVM version.
//!
//! `fields` spells a record's types as [`Call::signature`](crate::Call::signature) does. Whoever reads a
//! record compares them first.

use std::fmt;

/// The versions in [`Abi::ALL`], for messages.
pub const SUPPORTED_LLVMS: &str = "19 to 23";

/// Names what does not match this crate's description of it.
#[derive(Clone, Copy, Debug)]
pub struct UnknownShape(pub &'static str);

impl UnknownShape {
    pub const ID: &str = "OF206";
}

impl fmt::Display for UnknownShape {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "{} has a shape that ompforge does not know; compile it from source with clang {SUPPORTED_LLVMS}",
            self.0
        )
    }
}

pub struct Abi {
    pub llvm: u32,
    pub configuration: ConfigurationRecord,
    pub launch_record: LaunchRecord,
    pub launch_arguments: LaunchArguments,
    pub entry: EntryRecord,
    /// Which argument of the reduction across teams lists the private copies.
    pub list_across_teams: usize,
    /// Whether libomptarget maps `declare target` variables only once a construct runs on the device.
    pub maps_declared_variables_late: bool,
    /// An image has this variable if its code may call the host.
    pub host_calls_variable: &'static str,
}

/// The first member of a kernel's environment, by field number.
pub struct ConfigurationRecord {
    pub fields: &'static str,
    pub state_machine: usize,
    pub mode: usize,
    pub min_threads: usize,
    pub max_threads: usize,
    pub max_teams: usize,
    pub scratch_record_bytes: usize,
    pub scratch_size: ScratchSize,
    /// Where `scratch_record_bytes` lies, in bytes.
    pub scratch_offset: u64,
}

/// How many records of scratch memory libomptarget allocates for a launch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScratchSize {
    /// As many as the field of this number says, which follows that of a record's size.
    Counted(usize),
    OneForEachBlock,
}

impl ConfigurationRecord {
    pub const fn has_scratch_for_each_block(&self) -> bool {
        matches!(self.scratch_size, ScratchSize::OneForEachBlock)
    }
}

/// What a kernel gets from libomptarget at each launch, by offset. The IR does not show its layout.
pub struct LaunchRecord {
    /// Whether the kernel's last parameter points to it, rather than its first. The host's list of maps then ends
    /// with an entry for it.
    pub is_last: bool,
    pub bytes: u64,
    /// The 32-bit words that are zero at the start of each launch that has scratch memory.
    pub counters: &'static [u64],
    /// The address of the scratch memory.
    pub scratch: u64,
    /// Whether it also describes the launch's dynamic shared memory.
    pub describes_dynamic_memory: bool,
}

impl LaunchRecord {
    /// Which of a kernel's `count` parameters points to it.
    pub const fn parameter(&self, count: usize) -> usize {
        if self.is_last { count.saturating_sub(1) } else { 0 }
    }
}

/// What the host hands to libomptarget for a launch, by offset.
pub struct LaunchArguments {
    pub fields: &'static str,
    /// The number at offset zero.
    pub version: i64,
    /// Arrays with an element for each map: what the kernel's parameter stands for, the first byte
    /// that is mapped, the length and the [`MapType`](crate::host::MapType).
    pub bases: u64,
    pub starts: u64,
    pub sizes: u64,
    pub types: u64,
    pub mappers: u64,
    /// 64 bits; zero if unknown.
    pub iterations: u64,
    pub flags: u64,
    /// 32 bits; zero without a clause.
    pub teams: u64,
    pub threads: u64,
}

/// An entry in the host's table of kernels, variables and requirements, by field number.
pub struct EntryRecord {
    pub fields: &'static str,
    pub address: u32,
    pub name: u32,
    pub flags: u32,
    pub data: u32,
}

const LLVM_19: Abi = Abi {
    llvm: 19,
    configuration: ConfigurationRecord {
        fields: "bbbiiiiii",
        state_machine: 0,
        mode: 2,
        min_threads: 3,
        max_threads: 4,
        max_teams: 6,
        scratch_record_bytes: 7,
        scratch_size: ScratchSize::Counted(8),
        scratch_offset: 20,
    },
    launch_record: LaunchRecord {
        is_last: false,
        bytes: 16,
        counters: &[0, 4],
        scratch: 8,
        describes_dynamic_memory: false,
    },
    launch_arguments: LaunchArguments {
        fields: "iippppppllaai",
        version: 3,
        bases: 8,
        starts: 16,
        sizes: 24,
        types: 32,
        mappers: 48,
        iterations: 56,
        flags: 64,
        teams: 72,
        threads: 84,
    },
    entry: EntryRecord { fields: "pplii", address: 0, name: 1, flags: 3, data: 4 },
    list_across_teams: 4,
    maps_declared_variables_late: true,
    host_calls_variable: "__llvm_libc_rpc_client",
};

const LLVM_20: Abi = Abi {
    llvm: 20,
    entry: EntryRecord { fields: "lhhippllp", address: 4, name: 5, flags: 3, data: 7 },
    host_calls_variable: "__llvm_rpc_client",
    ..LLVM_19
};

const LLVM_21: Abi = Abi { llvm: 21, maps_declared_variables_late: false, ..LLVM_20 };

const LLVM_22: Abi = Abi { llvm: 22, ..LLVM_21 };

const LLVM_23: Abi = Abi {
    llvm: 23,
    configuration: ConfigurationRecord {
        fields: "bbbiiiii",
        scratch_size: ScratchSize::OneForEachBlock,
        ..LLVM_22.configuration
    },
    launch_record: LaunchRecord {
        is_last: true,
        bytes: 32,
        counters: &[16],
        scratch: 0,
        describes_dynamic_memory: true,
    },
    launch_arguments: LaunchArguments { version: 5, ..LLVM_22.launch_arguments },
    list_across_teams: 1,
    ..LLVM_22
};

impl Abi {
    pub const ALL: [&Abi; 5] = [&LLVM_19, &LLVM_20, &LLVM_21, &LLVM_22, &LLVM_23];

    /// `None` for a version that is not supported.
    pub const fn find(llvm: u32) -> Option<&'static Abi> {
        let index = llvm.wrapping_sub(Abi::ALL[0].llvm) as usize;
        if index < Abi::ALL.len() { Some(Abi::ALL[index]) } else { None }
    }

    /// In a constant, an unknown version stops the build.
    pub const fn of(llvm: u32) -> &'static Abi {
        Abi::find(llvm).expect("the records of this LLVM version are not described")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The type of the field at each offset. The arrays hold three 32-bit numbers.
    fn by_offset(fields: &str) -> Vec<(u64, char)> {
        let mut end = 0u64;
        let place = |letter| {
            let (size, alignment) = match letter {
                'b' => (1, 1),
                'i' => (4, 4),
                'a' => (12, 4),
                _ => (8, 8),
            };
            end = end.next_multiple_of(alignment) + size;
            (end - size, letter)
        };
        fields.chars().map(place).collect()
    }

    #[test]
    fn messages_name_the_supported_versions() {
        let [first, .., last] = Abi::ALL.map(|abi| abi.llvm);
        assert_eq!(SUPPORTED_LLVMS, format!("{first} to {last}"));
        assert!([0, first - 1, last + 1].into_iter().all(|llvm| Abi::find(llvm).is_none()));
    }

    #[test]
    fn offsets_and_numbers_agree_with_the_fields() {
        for abi in Abi::ALL {
            assert_eq!(Abi::of(abi.llvm).llvm, abi.llvm);
            let (it, entry) = (&abi.launch_arguments, &abi.entry);
            let pointers = [it.bases, it.starts, it.sizes, it.types, it.mappers].map(|offset| (offset, 'p'));
            let others = [(it.iterations, 'l'), (it.flags, 'l'), (it.teams, 'a'), (it.threads, 'a')];
            assert!(pointers.iter().chain(&others).all(|field| by_offset(it.fields).contains(field)));
            let letters =
                [entry.address, entry.name, entry.flags].map(|at| entry.fields.as_bytes()[at as usize]);
            assert_eq!(&letters, b"ppi");
            let record = &abi.configuration;
            assert_eq!(by_offset(record.fields)[record.scratch_record_bytes], (record.scratch_offset, 'i'));
        }
    }
}
