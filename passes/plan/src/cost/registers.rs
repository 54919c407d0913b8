//! How many registers a thread may have: more threads at once, or more loads in flight in each.

use crate::Card;
use crate::facts::Optimized;
use crate::plan::Registers;

/// The card as it is for a kernel whose threads have these registers: those with twice the fewest have half the
/// company, and must keep twice as much in flight.
pub fn with_registers(card: Card, planned: Registers) -> Card {
    let factor = planned.limit().map_or(1, |most| most / card.launch.light_registers).max(1);
    let mut loops = card.loops;
    loops.bytes_in_flight *= u64::from(factor);
    loops.most_interleaved_instructions *= factor as usize;
    Card { loops, ..card }
}

/// Revises what was planned for a kernel, once it is optimized.
pub fn revise_registers(planned: Registers, kernel: Optimized, card: &Card) -> Registers {
    match kernel.live_registers_in_search.filter(|_| planned == Registers::Many) {
        Some(live) => {
            let suits = |limit: &&(u32, u32)| live <= limit.0;
            let limit = card.launch.search_registers.iter().find(suits).map_or(0, |limit| limit.1);
            if limit == 0 { Registers::Few } else { Registers::AtMost(limit) }
        }
        None => planned,
    }
}
