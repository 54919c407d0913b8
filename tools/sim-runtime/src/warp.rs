//! A warp: which lanes wait for which, and what they tell each other.
//!
//! NVIDIA's lanes are independent and name the lanes that they wait for. AMD's run in lockstep, which
//! matters only where they communicate. There a lane waits until every other lane waits too, and then
//! the group that is earliest in program order goes on, as the active lanes.

use std::mem::discriminant;
use std::rc::Rc;

use crate::launch::Launch;
use crate::pause::{Operation, Pause};
use crate::thread::{Fiber, Team, Thread};

/// The barrier that a warp has reached.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub id: u32,
    pub threads: Option<u32>,
    lanes: u64,
}

struct Lane {
    /// A lane has a stack only between its first step and its exit.
    fiber: Option<Fiber>,
    pause: Pause,
    answer: u64,
}

pub struct Warp {
    team: Rc<Team>,
    first_thread: u32,
    lanes: Vec<Lane>,
    pub live: u64,
    pub runnable: u64,
    syncing: u64,
    meeting: u64,
    pub arrival: Option<Arrival>,
}

pub fn members(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}

fn subset(mask: u64, keep: impl Fn(usize) -> bool) -> u64 {
    members(mask).filter(|&lane| keep(lane)).fold(0, |kept, lane| kept | 1 << lane)
}

impl Warp {
    pub fn new(team: Rc<Team>, first_thread: u32, count: u32) -> Warp {
        let live = u64::MAX >> (64 - count);
        let lanes = (0..count).map(|_| Lane { fiber: None, pause: Pause::Preempted, answer: 0 }).collect();
        Warp { team, first_thread, lanes, live, runnable: live, syncing: 0, meeting: 0, arrival: None }
    }

    fn launch(&self) -> &Launch {
        &self.team.launch
    }

    /// Runs one lane until it pauses, and wakes the lanes that were waiting for that.
    pub fn step(&mut self, budget: u32) -> Pause {
        let index = self.launch().random_member(self.runnable);
        let (lane, bit) = (&mut self.lanes[index], 1 << index);
        let start = || Fiber::start(self.team.clone(), self.first_thread + index as u32);
        let pause = lane.fiber.get_or_insert_with(start).resume(lane.answer, budget);
        lane.pause = pause;
        match pause {
            Pause::Preempted => return pause,
            // NVIDIA promises progress to the lanes beside one that spins. AMD does not.
            Pause::Spinning if self.team.launch.kernel.amd == 0 => self.finish_meeting(),
            Pause::Spinning => {}
            Pause::Exited => {
                lane.fiber = None;
                self.live &= !bit;
                members(self.syncing).for_each(|waiting| self.try_sync(waiting));
            }
            Pause::Sync { .. } => {
                self.syncing |= bit;
                self.runnable &= !bit;
                self.try_sync(index);
            }
            Pause::Meet { .. } => self.meeting |= bit,
            Pause::Barrier { .. } => {}
        }
        if !matches!(pause, Pause::Spinning | Pause::Sync { .. }) {
            self.runnable &= !bit;
        }
        self.settle();
        pause
    }

    /// Once no lane can run, either some go on together or the warp may have reached a barrier.
    fn settle(&mut self) {
        if self.runnable != 0 || self.live == 0 {
            return;
        }
        if self.meeting != 0 {
            return self.finish_meeting();
        }
        if let Pause::Barrier { id, threads, .. } = self.lanes[self.live.trailing_zeros() as usize].pause {
            let there = |lane: usize| matches!(self.lanes[lane].pause, Pause::Barrier { id: other, .. } if other == id);
            self.arrival = members(self.live).all(there).then_some(Arrival { id, threads, lanes: self.live });
        }
    }

    fn try_sync(&mut self, lane: usize) {
        let Pause::Sync { members: mask, operation, .. } = self.lanes[lane].pause else { return };
        let group = mask & self.live;
        let agrees = |other: usize| {
            matches!(self.lanes[other].pause, Pause::Sync { members, operation: theirs, .. }
                if members == mask && discriminant(&theirs) == discriminant(&operation))
        };
        if group & !self.syncing == 0 && members(group).all(agrees) {
            self.syncing &= !group;
            self.exchange(group);
        }
    }

    fn finish_meeting(&mut self) {
        let path = |lane: usize| self.thread(lane).path.borrow();
        let Some(earliest) = members(self.meeting).min_by(|&a, &b| path(a).cmp(&path(b))) else { return };
        let group = subset(self.meeting, |lane| *path(lane) == *path(earliest));
        self.meeting &= !group;
        match self.request(earliest).0 {
            Operation::BlockBarrier => self.arrival = Some(Arrival { id: 0, threads: None, lanes: group }),
            _ => self.exchange(group),
        }
    }

    fn exchange(&mut self, group: u64) {
        let lowest = group.trailing_zeros() as usize;
        let ballot = subset(group, |lane| self.request(lane).1 != 0);
        for lane in members(group) {
            self.lanes[lane].answer = match self.request(lane) {
                (Operation::Wait | Operation::WarpBarrier | Operation::BlockBarrier, _) => 0,
                (Operation::Shuffle { source }, _) if group >> source & 1 != 0 => {
                    self.request(source as usize).1
                }
                (Operation::Shuffle { .. }, _) => self.launch().garbage(),
                (Operation::First, _) => self.request(lowest).1,
                (Operation::Ballot, _) => ballot,
                (Operation::Match, value) => subset(group, |other| self.request(other).1 == value),
            };
        }
        if let (Operation::WarpBarrier, Some(history)) = (self.request(lowest).0, &self.team.history) {
            history.order.borrow_mut().warp_barrier(&self.threads(group).collect::<Vec<_>>());
        }
        self.runnable |= group;
    }

    fn threads(&self, lanes: u64) -> impl Iterator<Item = u32> {
        members(lanes).map(|lane| self.first_thread + lane as u32)
    }

    pub fn arrived_threads(&self) -> impl Iterator<Item = u32> {
        self.threads(self.arrival.map_or(0, |arrival| arrival.lanes))
    }

    pub fn exited_threads(&self) -> impl Iterator<Item = u32> {
        self.threads(u64::MAX >> (64 - self.lanes.len()) & !self.live)
    }

    fn request(&self, lane: usize) -> (Operation, u64) {
        match self.lanes[lane].pause {
            Pause::Sync { operation, value, .. } | Pause::Meet { operation, value } => (operation, value),
            _ => unreachable!("only waiting lanes exchange values"),
        }
    }

    /// How many of the lanes at a barrier voted true.
    pub fn votes(&self) -> u64 {
        let voted = |lane: usize| matches!(self.lanes[lane].pause, Pause::Barrier { vote: true, .. });
        subset(self.live, voted).count_ones().into()
    }

    pub fn leave_barrier(&mut self, answer: u64) {
        self.runnable = self.arrival.take().map_or(0, |arrival| arrival.lanes);
        members(self.runnable).for_each(|lane| self.lanes[lane].answer = answer);
    }

    fn thread(&self, lane: usize) -> &Thread {
        &self.lanes[lane].fiber.as_ref().expect("a waiting lane has started").thread
    }

    /// The threads that have started and not exited, with what each is doing.
    pub fn paused_threads(&self) -> impl Iterator<Item = (&Thread, Pause)> {
        self.lanes.iter().filter_map(|lane| Some((&*lane.fiber.as_ref()?.thread, lane.pause)))
    }
}
