//! Which symbols of an image call or name which others.

use std::collections::{BTreeSet, HashMap};

/// Symbols are known by a number: their index in the symbol table, or their address.
#[derive(Default)]
pub struct References(HashMap<usize, BTreeSet<usize>>);

impl References {
    pub fn add(&mut self, from: usize, to: usize) {
        self.0.entry(from).or_default().insert(to);
    }

    fn targets(&self, from: usize) -> impl Iterator<Item = usize> {
        self.0.get(&from).into_iter().flatten().copied()
    }

    /// The `roots` and all that they reach.
    pub fn closure(&self, roots: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        let (mut pending, mut reached) = (Vec::from_iter(roots), BTreeSet::new());
        while let Some(symbol) = pending.pop() {
            if reached.insert(symbol) {
                pending.extend(self.targets(symbol));
            }
        }
        reached
    }

    /// A function under `kernel` that reaches itself.
    pub fn recursive_function(&self, kernel: usize) -> Option<usize> {
        self.closure([kernel]).into_iter().find(|&each| self.closure(self.targets(each)).contains(&each))
    }

    /// The largest sum of frames along a chain of calls from `function`, where no function repeats.
    pub fn deepest(
        &self,
        function: usize,
        frame: &impl Fn(usize) -> u64,
        known: &mut HashMap<usize, u64>,
    ) -> u64 {
        if let Some(&depth) = known.get(&function) {
            return depth;
        }
        known.insert(function, 0);
        let callees = self.targets(function).map(|callee| self.deepest(callee, frame, known)).max();
        let depth = frame(function) + callees.unwrap_or(0);
        known.insert(function, depth);
        depth
    }
}
