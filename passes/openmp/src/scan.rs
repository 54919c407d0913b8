//! A scan in a draft: a call that stands for combining a *tile*, the values of some neighbouring iterations.

use crate::runtime;
use ompforge_abi::{ALLOCATION_ALIGNMENT, SCAN};
use ompforge_llvm::{Builder, Function, Value};

/// On the alloca of a tile.
pub(crate) const TILE: &str = "ompforge.tile";

/// On the start of clang's own sweeps, where they stay.
pub(crate) const UNTILED: &str = "ompforge.untiled";

pub struct Scan {
    /// How many iterations this tile has.
    pub count: Value,
    /// Takes a later and an earlier element of each variable, and folds the earlier into the later.
    pub combiner: Function,
    /// For each variable, its tile and the size of an element.
    pub tiles: Vec<(Value, u64)>,
}

impl Scan {
    /// A tile starts with the total so far, and the total before this tile. Its iterations follow.
    pub const CARRY: u64 = 0;
    pub const BEFORE: u64 = 1;
    pub const FIRST: u64 = 2;

    pub fn read(call: Value) -> Scan {
        let [count, combiner, ref tiles @ ..] = call.arguments()[..] else { unreachable!("built below") };
        let tile = |each: &[Value]| (each[0], each[1].as_int().expect("a size") as u64);
        Scan {
            count,
            combiner: combiner.as_function().expect("built below"),
            tiles: tiles.chunks(2).map(tile).collect(),
        }
    }

    pub(crate) fn build(&self, b: &Builder) {
        let tiles = self.tiles.iter().flat_map(|&(tile, bytes)| [tile, b.i64(bytes)]);
        let arguments: Vec<Value> = [self.count, self.combiner.value()].into_iter().chain(tiles).collect();
        let ty = b.module().void().function(&arguments.iter().map(|each| each.ty()).collect::<Vec<_>>());
        b.call(runtime::stand_in(b.module(), &format!("{SCAN}.{}", self.tiles.len()), ty), &arguments);
    }

    pub(crate) fn new_tile(b: &Builder, capacity: u64, element_bytes: u64, alignment: u32) -> Value {
        let tile = b.local(
            b.module().int(8).array((Scan::FIRST + capacity) * element_bytes),
            alignment.max(ALLOCATION_ALIGNMENT),
        );
        [TILE, crate::Globalized::TAG].into_iter().for_each(|tag| tile.set_tag(tag, true));
        Builder::after(tile).generic(tile)
    }
}
