//! What AMD's runtime hands to a kernel.

use crate::geometry::Geometry;

/// The structures from which a kernel reads its geometry.
pub struct DispatchData {
    pub implicit_arguments: ImplicitArguments,
    pub packet: Packet,
}

/// As of code object version 5.
#[repr(C, align(8))]
pub struct ImplicitArguments {
    blocks: [u32; 3],
    threads: [u16; 3],
    _remainders_and_offsets: [u16; 23],
    dimensions: u16,
    _rest: [u16; 95],
}

/// HSA's kernel dispatch packet.
#[repr(C, align(8))]
pub struct Packet {
    _header: [u16; 2],
    threads: [u16; 3],
    grid_threads: [u32; 3],
    _rest: [u32; 10],
}

impl DispatchData {
    pub fn new(geometry: Geometry) -> DispatchData {
        let (blocks, threads) = (geometry.blocks, geometry.threads.map(|size| size as u16));
        let dimensions = 1 + (0..3).rfind(|&axis| blocks[axis] > 1 || threads[axis] > 1).unwrap_or(0) as u16;
        let grid_threads = [0, 1, 2].map(|axis| blocks[axis].wrapping_mul(threads[axis].into()));
        DispatchData {
            implicit_arguments: ImplicitArguments {
                blocks,
                threads,
                _remainders_and_offsets: [0; _],
                dimensions,
                _rest: [0; _],
            },
            packet: Packet { _header: [0; _], threads, grid_threads, _rest: [0; _] },
        }
    }
}
