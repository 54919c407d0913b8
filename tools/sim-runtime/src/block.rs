//! A block: its warps and its barriers.

use std::fmt::Write;
use std::rc::Rc;

use crate::fault;
use crate::launch::Launch;
use crate::pause::{Operation, Pause};
use crate::shared_memory::SharedMemory;
use crate::thread::Team;
use crate::warp::{Warp, members};

/// The most memory accesses that a thread makes before the others get a turn.
const LONG_BUDGET: u32 = 1 << 16;
const SHORT_BUDGET: u32 = 12;
/// A warp that waits for another in a loop of warp operations never uses up a budget.
const MOST_STEPS_IN_TURN: u32 = 4096;
const MAX_REPORTED_GROUPS: usize = 16;

pub struct Block {
    team: Rc<Team>,
    warps: Vec<Warp>,
}

impl Block {
    pub fn new(launch: &Rc<Launch>, index: u64) -> Block {
        let (shared, history) = (SharedMemory::new(launch), launch.block_history(index));
        let team = Rc::new(Team { launch: launch.clone(), index, shared, history });
        let (threads, warp_size) = (launch.geometry.threads_per_block(), launch.warp_size());
        let starts = (0..threads).step_by(warp_size as usize);
        let warps =
            starts.map(|first| Warp::new(team.clone(), first, warp_size.min(threads - first))).collect();
        Block { team, warps }
    }

    fn warps_where(&self, keep: impl Fn(&Warp) -> bool) -> u64 {
        self.warps.iter().enumerate().fold(0, |mask, (index, warp)| mask | u64::from(keep(warp)) << index)
    }

    pub fn finished(&self) -> bool {
        self.warps.iter().all(|warp| warp.live == 0)
    }

    /// Runs one warp for a while. A calm turn lasts until the warp must wait, so it gets far ahead of the
    /// others. A jittery turn interleaves threads between one memory access and the next.
    pub fn take_turn(&mut self) {
        let ready = self.warps_where(|warp| warp.runnable != 0);
        if ready == 0 {
            self.report_deadlock();
        }
        let launch = &self.team.launch;
        let warp = &mut self.warps[launch.random_member(ready)];
        let calm = launch.random_below(2) == 0;
        for _ in 0..MOST_STEPS_IN_TURN {
            if warp.runnable == 0 {
                break;
            }
            let long = calm || launch.random_below(2) == 0;
            match warp.step(if long { LONG_BUDGET } else { launch.random_below(SHORT_BUDGET) }) {
                Pause::Exited => launch.stale_polls.set(0),
                Pause::Preempted if long => return launch.stale_polls.set(0),
                Pause::Preempted if launch.random_below(4) == 0 => return,
                Pause::Spinning => return,
                _ => {}
            }
        }
        self.open_barriers();
    }

    /// Warps that have exited count as arrived at a barrier for the whole block.
    fn open_barriers(&mut self) {
        let live = self.warps_where(|warp| warp.live != 0);
        let mut waiting = self.warps_where(|warp| warp.arrival.is_some());
        while let Some(arrival) = members(waiting).next().and_then(|first| self.warps[first].arrival) {
            let arrived = self.warps_where(|warp| warp.arrival.is_some_and(|other| other.id == arrival.id));
            waiting &= !arrived;
            let enough = |threads| arrived.count_ones() * self.team.launch.warp_size() >= threads;
            if arrival.threads.map_or(arrived == live, enough) {
                let votes = members(arrived).map(|warp| self.warps[warp].votes()).sum();
                self.order_memory(arrived, arrival.threads.is_none());
                members(arrived).for_each(|warp| self.warps[warp].leave_barrier(votes));
            }
        }
    }

    fn order_memory(&self, warps: u64, whole_block: bool) {
        let Some(history) = &self.team.history else { return };
        let arrived: Vec<_> = members(warps).flat_map(|warp| self.warps[warp].arrived_threads()).collect();
        let counted = members(if whole_block { self.warps_where(|_| true) } else { warps });
        let exited: Vec<_> = counted.flat_map(|warp| self.warps[warp].exited_threads()).collect();
        history.order.borrow_mut().block_barrier(&arrived, &exited);
    }

    pub fn thread_states(&self) -> impl Iterator<Item = u64> {
        self.warps.iter().flat_map(Warp::paused_threads).map(|(thread, _)| thread.state())
    }

    pub fn report_deadlock(&self) -> ! {
        let mut groups: Vec<(u32, u32, String)> = Vec::new();
        for (thread, pause) in self.warps.iter().flat_map(Warp::paused_threads) {
            let state = format!("{} at {}", describe(pause), thread.line());
            match groups.last_mut() {
                Some((_, last, same)) if *last + 1 == thread.index && *same == state => *last += 1,
                _ => groups.push((thread.index, thread.index, state)),
            }
        }
        let mut message =
            format!("deadlock\n  in {}, block {}", self.team.launch.kernel.name(), self.team.index);
        for (first, last, state) in groups.iter().take(MAX_REPORTED_GROUPS) {
            write!(message, "\n  threads {first}-{last} {state}").unwrap();
        }
        fault::stop(&message)
    }
}

fn describe(pause: Pause) -> String {
    match pause {
        Pause::Barrier { id, threads: Some(threads), .. } => {
            format!("wait in barrier {id} for {threads} threads")
        }
        Pause::Barrier { id, .. } => format!("wait in barrier {id}"),
        Pause::Sync { members, .. } => format!("wait for lanes {members:#010x}"),
        Pause::Meet { operation: Operation::BlockBarrier, .. } => "wait in a barrier".into(),
        Pause::Meet { .. } => "wait for the rest of their warp".into(),
        Pause::Preempted | Pause::Spinning | Pause::Exited => "spin".into(),
    }
}
