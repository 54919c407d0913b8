//! clang's `scan`: a loop that fills a buffer, [sweeps](sweeps) over that, and a second loop that reads it.
//!
//! ```text
//! for (i < n) buffer[i] = input(i);              carry = original;
//! one thread sweeps the buffer;           =>     for (each tile) {
//! for (i < n) use(i, buffer[i]);                   for (i in tile) tile[i] = input(i);
//! original = buffer[n - 1];                        scan(tile, carry);               // by the whole team
//!                                                  for (i in tile) use(i, tile[i]);
//!                                                }
//!                                                original = carry;
//! ```
//!
//! No iteration may depend on another but through the scanned variables, so the loops can take turns. clang's own form
//! forgets the original value, fails for fewer than two iterations, and under a lone `for` gives each thread a buffer of its own.
//!
//! A `parallel for` has its loops in one function and its buffers in another. Each is rewritten only if the other can be.

mod sweeps;
mod tiles;
mod totals;

pub use sweeps::protect_scans;
pub use tiles::tile_scans;
