//! A GPU thread as device code sees it.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::rc::Rc;
use std::sync::LazyLock;
use std::time::Instant;
use std::{ptr, slice};

use corosensei::{Coroutine, Yielder};

use crate::dynamic_stack::DynamicStack;
use crate::exports::exports;
use crate::fault;
use crate::history::{BlockHistory, DoubtfulLoads};
use crate::launch::Launch;
use crate::pause::Pause;
use crate::shared_memory::SharedMemory;
use crate::stacks::Stack;

/// `file:line`, or null in code without line tables, such as the OpenMP device runtime.
pub type Site = *const c_char;

/// What the threads of a block share.
pub struct Team {
    pub launch: Rc<Launch>,
    pub index: u64,
    pub shared: SharedMemory,
    pub history: Option<BlockHistory>,
}

/// Tells a thread that spins from one that works: it reads the same value after the same accesses.
#[derive(Default)]
pub struct PollHistory {
    pub addresses_since: Cell<u64>,
    pub last: Cell<(u64, u64)>,
}

pub struct Thread {
    pub team: Rc<Team>,
    pub index: u32,
    pub stack: Range<usize>,
    /// The memory accesses left before the thread is preempted.
    pub budget: Cell<u32>,
    /// The position in program order of each call in progress, outermost first.
    pub path: RefCell<Vec<u32>>,
    pub polls: PollHistory,
    pub dynamic_stack: DynamicStack,
    pub doubtful_loads: DoubtfulLoads,
    site: Cell<Site>,
    stack_pointer: Cell<usize>,
    yielder: Cell<*const Yielder<u64, Pause>>,
}

thread_local!(static RUNNING: Cell<*const Thread> = const { Cell::new(ptr::null()) });

pub fn running() -> Option<&'static Thread> {
    // SAFETY: `Fiber::resume` sets the pointer only while that thread's code runs.
    unsafe { RUNNING.get().as_ref() }
}

pub fn current() -> &'static Thread {
    running().expect("device code runs on a fiber")
}

/// The current thread, after noting where it is.
pub fn at(site: Site) -> &'static Thread {
    let thread = current();
    if !site.is_null() {
        thread.site.set(site);
    }
    thread
}

impl Thread {
    pub fn launch(&self) -> &Launch {
        &self.team.launch
    }

    pub fn lane(&self) -> u32 {
        self.index & (self.launch().warp_size() - 1)
    }

    pub fn id_in_block(&self, axis: usize) -> u32 {
        coordinate(self.index.into(), self.launch().geometry.threads, axis)
    }

    pub fn block_id(&self, axis: usize) -> u32 {
        coordinate(self.team.index, self.launch().geometry.blocks, axis)
    }

    /// Returns the scheduler's answer.
    pub fn pause(&self, reason: Pause) -> u64 {
        let marker = 0u8;
        self.stack_pointer.set(&raw const marker as usize);
        // SAFETY: the yielder lives as long as the fiber that is calling.
        unsafe { &*self.yielder.get() }.suspend(reason)
    }

    /// A hash of a paused thread's place in the grid and its stack, where unoptimized code keeps its locals.
    pub fn state(&self) -> u64 {
        let used = self.stack_pointer.get()..self.stack.end;
        let stack = unsafe { slice::from_raw_parts(used.start as *const u8, used.len()) };
        BuildHasherDefault::<DefaultHasher>::new().hash_one((self.team.index, self.index, stack))
    }

    /// The last source line that the thread was seen at.
    pub fn site(&self) -> Site {
        self.site.get()
    }

    pub fn line(&self) -> String {
        line_at(self.site())
    }

    /// Adds who and where the thread is.
    pub fn locate(&self, problem: &str) -> String {
        let (kernel, block) = (self.launch().kernel.name(), self.team.index);
        format!("{problem}\n  in {kernel}, block {block}, thread {} at {}", self.index, self.line())
    }

    #[cold]
    pub fn fail(&self, problem: &str) -> ! {
        fault::stop(&self.locate(problem))
    }
}

pub fn line_at(site: Site) -> String {
    match site.is_null() {
        true => "an unknown line".into(),
        false => unsafe { CStr::from_ptr(site) }.to_string_lossy().into(),
    }
}

fn coordinate(index: u64, sizes: [u32; 3], axis: usize) -> u32 {
    if sizes[1..] == [1, 1] {
        return if axis == 0 { index as u32 } else { 0 };
    }
    let stride: u64 = sizes[..axis].iter().map(|&size| u64::from(size)).product();
    (index / stride % u64::from(sizes[axis])) as u32
}

/// A GPU thread as the scheduler sees it.
pub struct Fiber {
    pub thread: Box<Thread>,
    coroutine: Coroutine<u64, Pause, (), Stack>,
}

impl Fiber {
    pub fn start(team: Rc<Team>, index: u32) -> Fiber {
        let stack = Stack::take();
        let thread = Box::new(Thread {
            team,
            index,
            stack: stack.range(),
            budget: Cell::new(0),
            path: RefCell::default(),
            polls: PollHistory::default(),
            dynamic_stack: DynamicStack::default(),
            doubtful_loads: DoubtfulLoads::default(),
            site: Cell::new(ptr::null()),
            stack_pointer: Cell::new(0),
            yielder: Cell::new(ptr::null()),
        });
        let coroutine = Coroutine::with_stack(stack, |yielder, _| {
            let thread = current();
            thread.yielder.set(yielder);
            unsafe { (thread.launch().kernel.entry)(thread.launch().arguments) }
        });
        Fiber { thread, coroutine }
    }

    pub fn resume(&mut self, answer: u64, budget: u32) -> Pause {
        self.thread.budget.set(budget);
        RUNNING.set(&*self.thread);
        let result = self.coroutine.resume(answer);
        RUNNING.set(ptr::null());
        result.as_yield().unwrap_or(Pause::Exited)
    }
}

impl Drop for Fiber {
    fn drop(&mut self) {
        // SAFETY: a thread that exits in mid-call has nothing on its stack to destroy.
        unsafe { self.coroutine.force_reset() }
    }
}

pub fn nanoseconds() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64
}

/// A cycle counter that leaps, so that delay loops end at once and a seed still fixes the schedule.
pub fn cycles() -> u64 {
    thread_local!(static CYCLES: Cell<u64> = const { Cell::new(0) });
    CYCLES.replace(CYCLES.get() + 100_003)
}

exports! {
    fn note_line(site: Site) {
        at(site);
    }

    fn enter(position: u32, site: Site) {
        at(site).path.borrow_mut().push(position);
    }

    fn leave() {
        current().path.borrow_mut().pop();
    }

    fn readsteadycounter() -> u64 {
        nanoseconds()
    }

    fn readcyclecounter() -> u64 {
        cycles()
    }
}
