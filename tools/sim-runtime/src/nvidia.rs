//! The `llvm.nvvm.*` intrinsics that concern threads. An `i1` arrives in a byte whose upper bits are junk.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use ompforge_sim_abi::Scope;
use ompforge_sim_abi::effect::{ACQUIRES, READS, RELEASES, WRITES};

use crate::check::{check_atomic, check_fence};
use crate::exports::exports;
use crate::memory;
use crate::pause::{Operation, Pause};
use crate::thread::{self, Site, current};

fn barrier(id: u32, threads: Option<u32>, vote: bool, site: Site) -> u32 {
    let thread = thread::at(site);
    if id > 15 || threads.is_some_and(|threads| threads == 0 || threads % 32 != 0) {
        let threads = threads.unwrap_or(32);
        thread.fail(&format!("barrier {id} for {threads} threads: ids end at 15 and counts are whole warps"));
    }
    thread.pause(Pause::Barrier { id, threads, vote }) as u32
}

fn sync(members: u32, operation: Operation, value: u64, site: Site) -> u32 {
    let thread = thread::at(site);
    if members >> thread.lane() & 1 == 0 {
        thread.fail(&format!("the lane is not in its own member mask {members:#010x}"));
    }
    thread.pause(Pause::Sync { members: members.into(), operation, value }) as u32
}

#[derive(Clone, Copy)]
enum Direction {
    Up,
    Down,
    Butterfly,
    Index,
}

/// `clamp` packs the last lane of a segment and, from bit 8, the mask that cuts the warp into segments.
fn shuffle(direction: Direction, members: u32, value: u32, operand: u32, clamp: u32, site: Site) -> u32 {
    let (lane, operand) = (current().lane() as i32, (operand & 31) as i32);
    let segment = (clamp >> 8 & 31) as i32;
    let bound = lane & segment | clamp as i32 & 31 & !segment;
    let source = match direction {
        Direction::Up => lane - operand,
        Direction::Down => lane + operand,
        Direction::Butterfly => lane ^ operand,
        Direction::Index => lane & segment | operand & !segment,
    };
    let in_range = if matches!(direction, Direction::Up) { source >= bound } else { source <= bound };
    sync(
        members,
        Operation::Shuffle { source: if in_range { source } else { lane } as u32 },
        value.into(),
        site,
    )
}

fn ballot(members: u32, vote: u8, site: Site) -> u32 {
    sync(members, Operation::Ballot, (vote & 1).into(), site)
}

macro_rules! shuffles {
    ($($direction:ident: $integer:ident, $float:ident;)*) => {exports! {$(
        fn $integer(members: u32, value: u32, operand: u32, clamp: u32, site: Site) -> u32 {
            shuffle(Direction::$direction, members, value, operand, clamp, site)
        }

        fn $float(members: u32, value: f32, operand: u32, clamp: u32, site: Site) -> f32 {
            f32::from_bits($integer(members, value.to_bits(), operand, clamp, site))
        }
    )*}};
}

shuffles! {
    Up: nvvm_shfl_sync_up_i32, nvvm_shfl_sync_up_f32;
    Down: nvvm_shfl_sync_down_i32, nvvm_shfl_sync_down_f32;
    Butterfly: nvvm_shfl_sync_bfly_i32, nvvm_shfl_sync_bfly_f32;
    Index: nvvm_shfl_sync_idx_i32, nvvm_shfl_sync_idx_f32;
}

exports! {
    fn nvvm_read_ptx_sreg_tid_x() -> u32 { current().id_in_block(0) }
    fn nvvm_read_ptx_sreg_tid_y() -> u32 { current().id_in_block(1) }
    fn nvvm_read_ptx_sreg_tid_z() -> u32 { current().id_in_block(2) }
    fn nvvm_read_ptx_sreg_ctaid_x() -> u32 { current().block_id(0) }
    fn nvvm_read_ptx_sreg_ctaid_y() -> u32 { current().block_id(1) }
    fn nvvm_read_ptx_sreg_ctaid_z() -> u32 { current().block_id(2) }
    fn nvvm_read_ptx_sreg_ntid_x() -> u32 { current().launch().geometry.threads[0] }
    fn nvvm_read_ptx_sreg_ntid_y() -> u32 { current().launch().geometry.threads[1] }
    fn nvvm_read_ptx_sreg_ntid_z() -> u32 { current().launch().geometry.threads[2] }
    fn nvvm_read_ptx_sreg_nctaid_x() -> u32 { current().launch().geometry.blocks[0] }
    fn nvvm_read_ptx_sreg_nctaid_y() -> u32 { current().launch().geometry.blocks[1] }
    fn nvvm_read_ptx_sreg_nctaid_z() -> u32 { current().launch().geometry.blocks[2] }
    fn nvvm_read_ptx_sreg_warpsize() -> u32 { 32 }
    fn nvvm_read_ptx_sreg_nsmid() -> u32 { crate::settings::PROCESSORS.unwrap_or(132) }
    fn nvvm_read_ptx_sreg_laneid() -> u32 { current().lane() }
    fn nvvm_read_ptx_sreg_lanemask_eq() -> u32 { 1 << current().lane() }
    fn nvvm_read_ptx_sreg_lanemask_ge() -> u32 { u32::MAX << current().lane() }
    fn nvvm_read_ptx_sreg_lanemask_gt() -> u32 { u32::MAX << current().lane() << 1 }
    fn nvvm_read_ptx_sreg_lanemask_le() -> u32 { !nvvm_read_ptx_sreg_lanemask_gt() }
    fn nvvm_read_ptx_sreg_lanemask_lt() -> u32 { !nvvm_read_ptx_sreg_lanemask_ge() }
    fn nvvm_read_ptx_sreg_clock() -> u32 { thread::cycles() as u32 }
    fn nvvm_read_ptx_sreg_clock64() -> u64 { thread::cycles() }
    fn nvvm_read_ptx_sreg_globaltimer() -> u64 { thread::nanoseconds() }

    fn nvvm_barrier0(site: Site) { barrier(0, None, false, site); }
    fn nvvm_bar_sync(id: u32, site: Site) { barrier(id, None, false, site); }
    fn nvvm_barrier_n(id: u32, site: Site) { barrier(id, None, false, site); }
    fn nvvm_barrier_sync(id: u32, site: Site) { barrier(id, None, false, site); }
    fn nvvm_barrier_cta_sync_all(id: u32, site: Site) { barrier(id, None, false, site); }
    fn nvvm_barrier_cta_sync_aligned_all(id: u32, site: Site) { barrier(id, None, false, site); }
    fn nvvm_barrier(id: u32, threads: u32, site: Site) { barrier(id, Some(threads), false, site); }
    fn nvvm_barrier_sync_cnt(id: u32, threads: u32, site: Site) { nvvm_barrier(id, threads, site) }
    fn nvvm_barrier_cta_sync_count(id: u32, threads: u32, site: Site) { nvvm_barrier(id, threads, site) }
    fn nvvm_barrier_cta_sync_aligned_count(id: u32, threads: u32, site: Site) { nvvm_barrier(id, threads, site) }
    fn nvvm_barrier0_popc(vote: u32, site: Site) -> u32 { barrier(0, None, vote != 0, site) }
    fn nvvm_barrier0_or(vote: u32, site: Site) -> u32 { (barrier(0, None, vote != 0, site) != 0).into() }
    fn nvvm_barrier0_and(vote: u32, site: Site) -> u32 { (barrier(0, None, vote == 0, site) == 0).into() }
    fn nvvm_barrier_cta_red_popc_aligned_all(id: u32, vote: u8, site: Site) -> u32 {
        barrier(id, None, vote & 1 != 0, site)
    }
    fn nvvm_barrier_cta_red_or_aligned_all(id: u32, vote: u8, site: Site) -> bool {
        barrier(id, None, vote & 1 != 0, site) != 0
    }
    fn nvvm_barrier_cta_red_and_aligned_all(id: u32, vote: u8, site: Site) -> bool {
        barrier(id, None, vote & 1 == 0, site) == 0
    }

    fn nvvm_bar_warp_sync(members: u32, site: Site) { sync(members, Operation::WarpBarrier, 0, site); }
    fn nvvm_vote_ballot_sync(members: u32, vote: u8, site: Site) -> u32 { ballot(members, vote, site) }
    fn nvvm_vote_any_sync(members: u32, vote: u8, site: Site) -> bool { ballot(members, vote, site) != 0 }
    fn nvvm_vote_all_sync(members: u32, vote: u8, site: Site) -> bool { ballot(members, !vote, site) == 0 }
    fn nvvm_match_any_sync_i32(members: u32, value: u32, site: Site) -> u32 {
        sync(members, Operation::Match, value.into(), site)
    }
    fn nvvm_match_any_sync_i64(members: u32, value: u64, site: Site) -> u32 {
        sync(members, Operation::Match, value, site)
    }
    fn nvvm_activemask(site: Site) -> u32 {
        thread::at(site).pause(Pause::Meet { operation: Operation::Ballot, value: 1 }) as u32
    }

    // One host thread runs the whole launch, so memory is always in order. Only the checker cares.
    fn nvvm_membar_cta() { check_fence(ACQUIRES | RELEASES, Scope::Block) }
    fn nvvm_membar_gl() { check_fence(ACQUIRES | RELEASES, Scope::Device) }
    fn nvvm_membar_sys() { nvvm_membar_gl() }
    fn nvvm_nanosleep() { current().pause(Pause::Spinning); }
    fn nvvm_exit() { current().pause(Pause::Exited); }

    fn nvvm_isspacep_shared(address: u64) -> bool { memory::is_shared(address) }
    fn nvvm_isspacep_local(address: u64) -> bool { memory::is_private(address) }
    fn nvvm_isspacep_global(address: u64) -> bool { !memory::is_shared(address) && !memory::is_private(address) }

    /// It stands for a sequentially consistent atomic in the OpenMP runtime, and becomes one in later LLVMs.
    fn nvvm_atomic_load_inc_32_p0(address: u64, limit: u32, site: Site) -> u32 {
        let counter = memory::translate(thread::at(site), address, 4).cast::<u32>();
        check_atomic(address, 4, READS | WRITES | ACQUIRES | RELEASES, Scope::Device, site);
        unsafe { counter.replace(if *counter >= limit { 0 } else { *counter + 1 }) }
    }

    /// `atom.add.f32` flushes subnormal operands and results in global memory, but not in shared memory.
    fn atomic_add_float(address: u64, translated: &AtomicU32, addend: f32) -> f32 {
        let flushes = nvvm_isspacep_global(address);
        let flush = |value: f32| if flushes && value.is_subnormal() { 0f32.copysign(value) } else { value };
        let add = |bits| Some(flush(flush(f32::from_bits(bits)) + flush(addend)).to_bits());
        f32::from_bits(translated.fetch_update(SeqCst, SeqCst, add).unwrap_or_else(|bits| bits))
    }
}
