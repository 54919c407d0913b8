//! The `llvm.amdgcn.*` intrinsics that concern threads. An `i1` arrives in a byte whose upper bits are junk.

use crate::dispatch::{ImplicitArguments, Packet};
use crate::exports::exports;
use crate::memory;
use crate::pause::{Operation, Pause};
use crate::thread::{self, Site, current};

fn meet(operation: Operation, value: u64, site: Site) -> u64 {
    thread::at(site).pause(Pause::Meet { operation, value })
}

fn read_lane(value: u64, lane: u32, site: Site) -> u64 {
    meet(Operation::Shuffle { source: lane % amdgcn_wavefrontsize() }, value, site)
}

fn lower_lanes() -> u64 {
    (1 << current().lane()) - 1
}

exports! {
    fn amdgcn_workitem_id_x() -> u32 { current().id_in_block(0) }
    fn amdgcn_workitem_id_y() -> u32 { current().id_in_block(1) }
    fn amdgcn_workitem_id_z() -> u32 { current().id_in_block(2) }
    fn amdgcn_workgroup_id_x() -> u32 { current().block_id(0) }
    fn amdgcn_workgroup_id_y() -> u32 { current().block_id(1) }
    fn amdgcn_workgroup_id_z() -> u32 { current().block_id(2) }
    fn amdgcn_wavefrontsize() -> u32 { current().launch().warp_size() }
    fn amdgcn_implicitarg_ptr() -> &'static ImplicitArguments { &current().launch().dispatch_data.implicit_arguments }
    fn amdgcn_dispatch_ptr() -> &'static Packet { &current().launch().dispatch_data.packet }
    fn amdgcn_lds_kernel_id() -> u32 { current().launch().kernel.lds_kernel_id as u32 }
    fn amdgcn_groupstaticsize() -> u32 { current().launch().kernel.frame_bytes as u32 }
    fn amdgcn_mbcnt_lo(mask: u32, base: u32) -> u32 { base.wrapping_add((mask & lower_lanes() as u32).count_ones()) }
    fn amdgcn_mbcnt_hi(mask: u32, base: u32) -> u32 {
        base.wrapping_add((mask & (lower_lanes() >> 32) as u32).count_ones())
    }
    fn amdgcn_s_memrealtime() -> u64 { thread::nanoseconds() }
    fn amdgcn_s_memtime() -> u64 { thread::cycles() }

    fn amdgcn_s_barrier(site: Site) { meet(Operation::BlockBarrier, 0, site); }
    fn amdgcn_wave_barrier(site: Site) { meet(Operation::WarpBarrier, 0, site); }
    /// Comes before a fence and at the end of a loop's iteration.
    fn converge(site: Site) { meet(Operation::Wait, 0, site); }
    fn amdgcn_ballot_i64(vote: u8, site: Site) -> u64 { meet(Operation::Ballot, (vote & 1).into(), site) }
    fn amdgcn_ballot_i32(vote: u8, site: Site) -> u32 { amdgcn_ballot_i64(vote, site) as u32 }
    fn amdgcn_ds_bpermute(byte: u32, value: u32, site: Site) -> u32 { read_lane(value.into(), byte / 4, site) as u32 }
    fn amdgcn_readlane_i32(value: u32, lane: u32, site: Site) -> u32 { read_lane(value.into(), lane, site) as u32 }
    fn amdgcn_readlane_i64(value: u64, lane: u32, site: Site) -> u64 { read_lane(value, lane, site) }
    fn amdgcn_readfirstlane_i32(value: u32, site: Site) -> u32 { meet(Operation::First, value.into(), site) as u32 }
    fn amdgcn_readfirstlane_i64(value: u64, site: Site) -> u64 { meet(Operation::First, value, site) }

    fn amdgcn_s_waitcnt() {}
    fn amdgcn_s_sleep() { current().pause(Pause::Spinning); }
    fn amdgcn_endpgm() { current().pause(Pause::Exited); }

    fn amdgcn_is_shared(address: u64) -> bool { memory::is_shared(address) }
    fn amdgcn_is_private(address: u64) -> bool { memory::is_private(address) }
}
