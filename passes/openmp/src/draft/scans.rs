//! Joins each scan with its tiles, once both are in the draft.

use super::Draft;
use crate::scan::{TILE, UNTILED};
use crate::{Effects, Obstacle, Refusal, Regions, Scan, runtime};
use ompforge_abi::{Construct, Lowering};
use ompforge_llvm::{Op, Value};
use std::collections::HashSet;

pub fn place_tiles(draft: &mut Draft, regions: &Regions) -> Result<(), Refusal> {
    for start in draft.function.instructions_where(|each| each.is_call() && each.has_tag(UNTILED)) {
        let text = "one thread combines the scan, in clang's form, which ignores the variable's original value; \
                    scan a variable that is copied byte by byte";
        draft.missed("OF136", start, text.into());
    }
    let unknown = |at| Obstacle::unknown_shape("a scan").at(at);
    let mut scanned = HashSet::new();
    for (call, lowering) in runtime::calls_in(draft.function) {
        if lowering != Lowering::Construct(Construct::Scan) {
            continue;
        }
        let scan = Scan::read(call);
        if draft.program.effects_of_function(scan.combiner).intersects(Effects::OBSERVES) {
            return Err(Obstacle::Reduction(
                "has a combiner that may use the runtime; define what it calls in this file",
            )
            .at(call));
        }
        for tile in scan.tiles.iter().map(|(tile, _)| tile.underlying_object()) {
            if !(tile.has_op(Op::Alloca) && tile.has_tag(TILE)) {
                return Err(unknown(call));
            }
            if regions.place(call).active_region().is_some() {
                draft.give_to_team(tile);
            }
            scanned.insert(tile);
        }
    }
    let tiles: Vec<Value> =
        draft.function.instructions_where(|each| each.has_op(Op::Alloca) && each.has_tag(TILE));
    tiles.iter().for_each(|tile| tile.set_tag(TILE, false));
    if tiles.iter().all(|tile| scanned.contains(tile)) {
        Ok(())
    } else {
        Err(unknown(draft.kernel.function.value()))
    }
}
