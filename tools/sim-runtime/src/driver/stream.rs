//! Streams, and the work that waits on them.

use std::collections::VecDeque;
use std::ptr;
use std::sync::Mutex;

use crate::execution::{self, Function};
use crate::geometry::Geometry;
use crate::statistics::{self, Count};

static STREAMS: Mutex<Vec<&'static Stream>> = Mutex::new(Vec::new());

#[derive(Clone)]
pub struct Start {
    pub function: &'static Function,
    pub geometry: Geometry,
    pub shared_bytes: u32,
    pub parameters: Vec<u64>,
}

pub enum Work {
    Start(Start),
    /// The source is read only when this runs.
    Copy {
        to: usize,
        from: usize,
        bytes: usize,
    },
}

pub struct Stream {
    pub context: usize,
    /// Held while work runs, so that a second thread's wait lasts as long.
    work: Mutex<VecDeque<Work>>,
}

impl Stream {
    /// One that may be left with work on it.
    pub fn create(context: usize) -> &'static Stream {
        let stream = Box::leak(Box::new(Stream::new(context)));
        STREAMS.lock().unwrap().push(stream);
        stream
    }

    pub fn new(context: usize) -> Stream {
        Stream { context, work: Mutex::default() }
    }

    pub fn push(&self, work: Work) {
        self.work.lock().unwrap().push_back(work);
    }

    pub fn run(&self) {
        let mut waiting = self.work.lock().unwrap();
        if waiting.iter().any(|work| matches!(work, Work::Start(_))) {
            statistics::add(Count::Waits, 1);
        }
        for work in waiting.drain(..) {
            match work {
                Work::Start(it) => {
                    execution::run_kernel(it.function, it.geometry, it.shared_bytes, &it.parameters)
                }
                // SAFETY: as the caller of the driver has promised.
                Work::Copy { to, from, bytes } => unsafe {
                    ptr::copy(from as *const u8, to as *mut u8, bytes)
                },
            }
        }
    }
}

pub fn any_has_work() -> bool {
    let has_work = |stream: &&Stream| stream.work.try_lock().is_ok_and(|work| !work.is_empty());
    STREAMS.lock().unwrap().iter().any(has_work)
}
