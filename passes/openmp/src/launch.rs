//! The host's side of a kernel: the call that launches it, and advice from the device compile.
//!
//! Host and device code are compiled in separate processes. The device's goes first and its output is
//! embedded in the host module, so advice travels as the name of a symbol. Names are plain bytes in
//! bitcode and in machine code alike.

use ompforge_llvm::{Builder, Function, Linkage, Module, Value};
use std::collections::HashMap;

const PREFIX: &str = "ompforge_launch_";

/// The geometry that suits a rewritten kernel, where the program names none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Advice {
    /// Zero leaves the block size to libomptarget.
    pub threads: u32,
    pub iterations_per_team: u32,
    pub most_teams: u32,
    /// Whether it also holds where the program limits threads, because no team has more than one.
    pub whatever_thread_limit: bool,
}

impl Advice {
    pub fn publish(self, kernel: Function) {
        let (module, name) = (kernel.module(), kernel.name());
        let Advice { threads, iterations_per_team, most_teams, whatever_thread_limit } = self;
        let always = u8::from(whatever_thread_limit);
        let symbol =
            format!("{PREFIX}{threads}_{iterations_per_team}_{most_teams}_{always}_{}_{name}", name.len());
        module.add_global(&symbol, module.int(8).zero(), 1).set_linkage(Linkage::WeakODR);
    }

    /// The advice in a host module's device code, by kernel name.
    pub fn all(host: Module) -> HashMap<String, Advice> {
        let images =
            host.globals().into_iter().filter(|global| global.name().starts_with("llvm.embedded.object"));
        let images: Vec<Vec<u8>> = images.filter_map(|global| global.initializer()?.as_bytes()).collect();
        let symbols = images.iter().flat_map(|image| {
            memchr::memmem::find_iter(image, PREFIX).map(|start| &image[start + PREFIX.len()..])
        });
        symbols.filter_map(Advice::parse).collect()
    }

    fn parse(text: &[u8]) -> Option<(String, Advice)> {
        let mut fields = text.splitn(6, |&byte| byte == b'_');
        let mut number = || std::str::from_utf8(fields.next()?).ok()?.parse::<u32>().ok();
        let advice = Advice {
            threads: number()?,
            iterations_per_team: number()?.max(1),
            most_teams: number()?,
            whatever_thread_limit: number()? != 0,
        };
        let length = number()? as usize;
        Some((String::from_utf8(fields.next()?.get(..length)?.into()).ok()?, advice))
    }
}

/// A call of libomptarget that launches a kernel.
pub struct Launch {
    pub call: Value,
    pub kernel: String,
}

/// The fields of the launch's argument record, by offset.
#[derive(Clone, Copy)]
pub enum LaunchField {
    /// 64 bits; zero if unknown.
    Iterations = 56,
    /// 32 bits; zero without a clause.
    Teams = 72,
    Threads = 84,
}

impl Launch {
    pub fn all(host: Module) -> Vec<Launch> {
        let calls =
            host.function("__tgt_target_kernel").into_iter().flat_map(|launcher| launcher.value().users());
        let read = |call: Value| {
            let [.., region, _] = call.calls("__tgt_target_kernel").then(|| call.arguments())?[..] else {
                return None;
            };
            let kernel = region.name().strip_prefix('.')?.strip_suffix(".region_id")?.into();
            Some(Launch { call, kernel })
        };
        calls.filter_map(read).collect()
    }

    pub fn field(&self, b: &Builder, field: LaunchField) -> Value {
        b.offset(self.call.operand(5), b.i64(field as u64))
    }
}
