//! The filling and folding of a private array, described so that blocks outside its team can do them.

use crate::Marker;
use ompforge_llvm::{Builder, Function, Value};

pub struct Chore {
    pub copy: Value,
    /// What it is folded into.
    pub outer: Value,
    pub bytes: Value,
    pub element_bytes: u64,
    /// Initializes the element at an address.
    pub fill: Function,
    /// Takes an element, the first of those to fold into it, their number and the distance between them.
    pub fold: Function,
}

impl Chore {
    /// Returns whether helpers have taken it on.
    pub fn offer(&self, b: &Builder) -> Value {
        let (copy, outer) = (b.generic(self.copy), b.generic(self.outer));
        let (element, fill, fold) = (b.i64(self.element_bytes), self.fill.value(), self.fold.value());
        Marker::Helped.call(b, &[copy, outer, self.bytes, element, fill, fold])
    }

    pub fn read(offer: Value) -> Chore {
        let [copy, outer, bytes, element, fill, fold] = offer.arguments()[..] else {
            unreachable!("built above")
        };
        let [fill, fold] = [fill, fold].map(|each| each.as_function().expect("built above"));
        Chore { copy, outer, bytes, element_bytes: element.as_int().expect("built above") as u64, fill, fold }
    }
}
