//! A vector clock over all the threads of a launch, which may be millions.
//!
//! It is a tree whose nodes are shared between clocks. A copy is free, and a join skips what both share.

use std::array;
use std::rc::Rc;

const LEAF_BITS: u32 = 5;
const BRANCH_BITS: u32 = 4;

/// For each thread, the last of its times that is known. Times start at 1.
#[derive(Clone, Default)]
pub struct Clock(Option<Rc<Node>>);

#[derive(Clone)]
enum Node {
    Leaf([u32; 1 << LEAF_BITS]),
    /// The bits of a thread's number from `shift` on choose the child.
    Branch {
        shift: u32,
        children: [Clock; 1 << BRANCH_BITS],
    },
}

impl Node {
    fn empty(thread_bits: u32) -> Node {
        if thread_bits <= LEAF_BITS {
            return Node::Leaf([0; _]);
        }
        let shift = LEAF_BITS + (thread_bits - LEAF_BITS - 1) / BRANCH_BITS * BRANCH_BITS;
        Node::Branch { shift, children: Default::default() }
    }
}

impl Clock {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Whether one is a copy of the other. Equal clocks that were built apart do not count.
    pub fn is(&self, other: &Clock) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    pub fn time_of(&self, thread: u32) -> u32 {
        let mut clock = self;
        loop {
            match clock.0.as_deref() {
                None => return 0,
                Some(Node::Leaf(times)) => return times[thread as usize % times.len()],
                Some(Node::Branch { shift, children }) => {
                    clock = &children[(thread >> shift) as usize % children.len()]
                }
            }
        }
    }

    /// All clocks that meet must be given the same `thread_bits`, which hold any thread's number.
    pub fn raise(&mut self, thread: u32, time: u32, thread_bits: u32) {
        if self.time_of(thread) < time {
            self.set(thread, time, thread_bits);
        }
    }

    fn set(&mut self, thread: u32, time: u32, thread_bits: u32) {
        match Rc::make_mut(self.0.get_or_insert_with(|| Rc::new(Node::empty(thread_bits)))) {
            Node::Leaf(times) => times[thread as usize % times.len()] = time,
            Node::Branch { shift, children } => {
                children[(thread >> *shift) as usize % children.len()].set(thread, time, *shift)
            }
        }
    }

    pub fn join(&mut self, other: &Clock) {
        if other.is_empty() || self.is(other) {
            return;
        }
        let (Some(mine), Some(theirs)) = (self.0.as_deref(), other.0.as_deref()) else {
            return *self = other.clone();
        };
        let (joined, is_mine, is_theirs) = match (mine, theirs) {
            (Node::Leaf(mine), Node::Leaf(theirs)) => {
                let times = array::from_fn(|index| mine[index].max(theirs[index]));
                (Node::Leaf(times), times == *mine, times == *theirs)
            }
            (&Node::Branch { shift, children: ref mine }, Node::Branch { children: theirs, .. }) => {
                let mut children = mine.clone();
                children.iter_mut().zip(theirs).for_each(|(child, other)| child.join(other));
                let same = |others: &[Clock]| children.iter().zip(others).all(|(a, b)| a.is(b));
                let (is_mine, is_theirs) = (same(mine), same(theirs));
                (Node::Branch { shift, children }, is_mine, is_theirs)
            }
            _ => unreachable!("the clocks of a launch have one height"),
        };
        if is_theirs {
            *self = other.clone();
        } else if !is_mine {
            self.0 = Some(Rc::new(joined));
        }
    }
}

/// Around a barrier, every thread joins the same two clocks.
#[derive(Default)]
pub struct LastJoin {
    left: Clock,
    right: Clock,
    result: Clock,
}

impl LastJoin {
    pub fn join(&mut self, clock: &mut Clock, other: &Clock) {
        if clock.is_empty() || other.is_empty() {
            return clock.join(other);
        }
        if !(self.left.is(clock) && self.right.is(other)) {
            *self = LastJoin { left: clock.clone(), right: other.clone(), result: clock.clone() };
            self.result.join(other);
        }
        *clock = self.result.clone();
    }
}
