//! The optimizer may load what the source does not, so a doubtful load counts only once its value is used.
//! Device code knows each such load by a bit.

use ompforge_sim_abi::Scope;

use super::Checker;
use crate::exports::exports;
use crate::history::DoubtfulLoad;
use crate::thread::{self, Site, Thread};
use crate::{fault, memory};

impl Checker<'_> {
    fn use_load(&self, load: DoubtfulLoad) {
        load.fault.inspect(|found| fault::stop(&found.message));
        // Since the load, the memory may rightly have been freed, or overwritten after a release.
        let released = self.block.order.borrow().time(self.thread.index) != load.access.time();
        let race = self.visit(load.bytes, load.access, true).filter(|found| found.is_race && !released);
        race.inspect(|found| fault::stop(&found.message));
    }
}

fn take_loads(thread: &Thread, bits: u64, each: impl FnMut(DoubtfulLoad)) {
    let doubtful = &thread.doubtful_loads;
    if doubtful.bits.get() & bits != 0 {
        doubtful.bits.update(|all| all & !bits);
        doubtful.loads.borrow_mut().extract_if(.., |load| load.bit & bits != 0).for_each(each);
    }
}

exports! {
    fn doubtful_load(address: u64, bytes: u64, bit: u64, site: Site) -> *mut u8 {
        let thread = thread::at(site);
        let translated = memory::reach(thread, address, bytes);
        take_loads(thread, bit, drop);
        if let Some(checker) = Checker::of_access(thread, address, bytes) {
            let (bytes, access) = (address..address + bytes, checker.access(false, Scope::Thread));
            let fault = checker.visit(bytes.clone(), access, false);
            thread.doubtful_loads.loads.borrow_mut().push(DoubtfulLoad { bit, bytes, access, fault });
            thread.doubtful_loads.bits.update(|all| all | bit);
        }
        translated
    }

    fn use_loads(bits: u64) {
        let thread = thread::current();
        take_loads(thread, bits, |load| Checker::of(thread).expect("only a checker doubts").use_load(load));
    }

    fn return_loads(bits: u64) {
        thread::current().doubtful_loads.returned.set(bits);
    }

    fn returned_loads() -> u64 {
        thread::current().doubtful_loads.returned.take()
    }
}
