//! What a host module offloads, read once.

use crate::launch::Launch;
use ompforge_abi::Advice;
use ompforge_abi::host::IMAGE_PREFIX;
use ompforge_llvm::{Global, Module};
use std::collections::HashMap;

pub struct Offload {
    pub(crate) module: Module,
    pub(crate) launches: Vec<Launch>,
    /// The device code, if anything is launched.
    pub(crate) images: Vec<(Global, Vec<u8>)>,
    /// By kernel name.
    pub(crate) advice: HashMap<String, Vec<Advice>>,
}

impl Offload {
    pub fn read(module: Module) -> Offload {
        let launches = Launch::all(module);
        let globals = if launches.is_empty() { Vec::new() } else { module.globals() };
        let images = globals.into_iter().filter(|global| global.name().starts_with(IMAGE_PREFIX));
        let images: Vec<_> =
            images.filter_map(|global| Some((global, global.initializer()?.as_bytes()?))).collect();
        let advice = Advice::in_images(images.iter().map(|(_, image)| &image[..]));
        Offload { module, launches, images, advice }
    }
}
