//! The pass's remarks and errors. docs/lds.md explains each id.

use super::footprint::KernelFootprint;
use super::frame::FrameLayout;
use super::inventory::Inventory;
use super::symbol::{self, Symbol};
use ompforge_llvm::{Diagnostic, Function, Global, Location, Module};
use std::cmp::Reverse;

/// An error lists this many variables.
const MOST_LISTED: usize = 12;

fn diagnose(function: Function, kind: Diagnostic, id: &str, text: &str) {
    function.diagnose(kind, Location::of(function.value()), id, text);
}

pub fn frames(inventory: &Inventory) {
    for kernel in inventory.kernels.iter().filter(|kernel| kernel.frame_bytes() > 0) {
        let variables =
            inventory.reached(kernel).iter().filter(|&&it| !inventory.symbols[it].is_dynamic()).count();
        let (name, bytes, lookups) = (kernel.function.name(), kernel.frame_bytes(), kernel.lookups.len());
        let text =
            format!("kernel '{name}' needs {bytes} bytes of LDS (variables: {variables}, tables: {lookups})");
        diagnose(kernel.function, Diagnostic::Made, "OF500", &text);
    }
}

/// Why a module is left to LLVM's lowering.
pub struct StockFallback {
    pub function: Function,
    pub cause: &'static str,
}

impl StockFallback {
    pub fn report(self) {
        let text =
            format!("LDS is left to LLVM's own lowering, because '{}' {}", self.function.name(), self.cause);
        diagnose(self.function, Diagnostic::Missed, "OF501", &text);
    }
}

pub struct Error {
    id: &'static str,
    text: String,
}

impl Error {
    fn in_kernel(id: &'static str, kernel: &KernelFootprint, text: String) -> Error {
        Error { id, text: format!("kernel '{}' {text}", kernel.function.name()) }
    }

    pub fn too_large(inventory: &Inventory, kernel: &KernelFootprint, frame: &FrameLayout) -> Error {
        let target = kernel.function.attribute("target-cpu").unwrap_or("the default target".into());
        let (bytes, limit, contents) = (frame.bytes, kernel.limit(), contents(inventory, kernel, frame));
        Self::in_kernel(
            "OF510",
            kernel,
            format!("needs {bytes} bytes of LDS, but {target} has {limit}: {contents}"),
        )
    }

    pub fn overlap(kernel: &KernelFootprint, symbols: [&Symbol; 2]) -> Error {
        let [first, second] = symbols.map(describe);
        Self::in_kernel("OF511", kernel, format!("uses LDS variables that overlap: {first} and {second}"))
    }

    pub fn misaligned(kernel: &KernelFootprint, symbol: &Symbol) -> Error {
        let (variable, alignment) = (describe(symbol), symbol.alignment);
        Self::in_kernel(
            "OF512",
            kernel,
            format!("uses LDS variable {variable}, which needs alignment {alignment}"),
        )
    }

    pub fn dynamic_pin(
        inventory: &Inventory,
        kernel: &KernelFootprint,
        frame: &FrameLayout,
        pin: &Symbol,
    ) -> Error {
        let (pin, bytes, contents) = (describe(pin), frame.bytes, contents(inventory, kernel, frame));
        Self::in_kernel(
            "OF513",
            kernel,
            format!("cannot start dynamic LDS {pin} before byte {bytes}: {contents}"),
        )
    }

    pub fn in_initializer(holder: Global, variable: Global) -> Error {
        let (holder, variable) = (holder.name(), describe(&Symbol::read(variable)));
        let text = format!(
            "the initializer of '{holder}' holds an address of LDS variable {variable} that is not known \
             before a kernel runs; assign it in the kernel"
        );
        Error { id: "OF514", text }
    }

    pub fn vague_pin(global: Global) -> Error {
        let variable = describe(&Symbol::read(global));
        Error {
            id: "OF515",
            text: format!("the !absolute_symbol of LDS variable {variable} is not one address"),
        }
    }

    pub fn unusable_id(kernel: &KernelFootprint, id: usize, limit: usize) -> Error {
        let text = format!(
            "reads its LDS kernel id, {id}, but a lookup table needs one that is unique and below {limit}"
        );
        Self::in_kernel("OF516", kernel, text)
    }

    /// A linker goes on to code generation after an error, and LLVM would abort there on the same variables.
    pub fn report(self, module: Module) {
        let globals = symbol::globals(module);
        module.stop_keeping_alive(&globals);
        for global in globals {
            global.value().replace_uses(global.value().ty().zero());
            global.erase();
        }
        module.error(&format!("{} [{}]", self.text, self.id));
    }
}

fn describe(symbol: &Symbol) -> String {
    let pin = symbol.address.filter(|_| symbol.pinned).map(|address| format!(", pinned at {address}"));
    format!("'{}' ({} bytes{})", symbol.global.name(), symbol.bytes, pin.unwrap_or_default())
}

/// What fills a frame, the largest first.
fn contents(inventory: &Inventory, kernel: &KernelFootprint, frame: &FrameLayout) -> String {
    let mut symbols: Vec<&Symbol> =
        frame.places.iter().map(|&(index, _)| &inventory.symbols[index]).collect();
    symbols.sort_by_key(|symbol| Reverse(symbol.bytes));
    let mut parts: Vec<String> = symbols.iter().take(MOST_LISTED).map(|symbol| describe(symbol)).collect();
    if let Some(rest) = symbols.get(MOST_LISTED..).filter(|rest| !rest.is_empty()) {
        let bytes = rest.iter().map(|symbol| symbol.bytes).fold(0, u64::saturating_add);
        parts.push(format!("{} more ({bytes} bytes)", rest.len()));
    }
    if kernel.frame_bytes() > 0 {
        parts.push(format!("{} bytes reserved by \"amdgpu-lds-size\"", kernel.frame_bytes()));
    }
    parts.join(", ")
}
