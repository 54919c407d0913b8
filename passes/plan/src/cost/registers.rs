//! How many registers a thread may have: more threads at once, or more loads in flight in each.

use crate::Card;
use crate::facts::Optimized;
use crate::plan::Registers;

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
