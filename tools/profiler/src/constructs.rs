//! Times each call of libomptarget, and each wait of the plugin's host runtime.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CStr, c_char, c_void};
use std::sync::LazyLock;
use std::{mem, ptr};

use ompforge_profile_events::{Construct, Kind, Place, Span, Wait};

use crate::log::{log, now};
use crate::objects;

/// libomp's `ident_t`.
#[repr(C)]
pub struct Identity {
    _flags: [i32; 4],
    source: *const c_char,
}

thread_local! {
    /// The driver's calls so far, while this thread is in a construct.
    static CALLS: RefCell<Option<Vec<u32>>> = const { RefCell::new(None) };
    static PLACES_OF_CODE: RefCell<HashMap<usize, Place>> = RefCell::default();
    static THREAD: u32 = unsafe { libc::gettid() } as u32;
}

/// Destructors that launch run after the thread's own variables are gone.
pub fn note_call(call: u32) {
    _ = CALLS.try_with(|calls| calls.borrow_mut().iter_mut().for_each(|calls| calls.push(call)));
}

/// The first frame outside this library.
fn caller() -> Place {
    static OWN: LazyLock<Place> =
        LazyLock::new(|| Place::Code(objects::locate(caller as *const () as u64).0, 0));
    let mut frames = [ptr::null_mut::<c_void>(); 12];
    let count = unsafe { libc::backtrace(frames.as_mut_ptr(), frames.len() as i32) } as usize;
    let place_of = |address: usize| {
        let find = || {
            let (path, offset) = objects::locate(address as u64);
            Place::Code(path, offset)
        };
        PLACES_OF_CODE
            .try_with(|known| known.borrow_mut().entry(address).or_insert_with(find).clone())
            .unwrap_or_else(|_| find())
    };
    let is_outside =
        |place: &Place| matches!((place, &*OWN), (Place::Code(path, _), Place::Code(own, _)) if path != own);
    frames[..count]
        .iter()
        .map(|&frame| place_of(frame as usize))
        .find(is_outside)
        .unwrap_or_else(|| OWN.clone())
}

fn place(identity: *const Identity, kind: Kind) -> Place {
    let source = unsafe { identity.as_ref() }
        .map(|identity| unsafe { CStr::from_ptr(identity.source) }.to_string_lossy());
    match source.filter(|source| !source.starts_with(";unknown;")) {
        Some(source) => Place::Source(source.into()),
        // A kernel's name says where it is.
        None if kind == Kind::Target => Place::Source(String::new()),
        None => caller(),
    }
}

fn trace<T>(kind: Kind, identity: *const Identity, call: impl FnOnce() -> T) -> T {
    let place = place(identity, kind);
    let outer = CALLS.try_with(|calls| calls.replace(Some(Vec::new()))).ok().flatten();
    let (start, result) = (now(), call());
    let span = Span { start, end: now() };
    let calls = CALLS.try_with(|calls| calls.replace(outer)).ok().flatten().unwrap_or_default();
    let log = &mut *log();
    let place = *log.place_numbers.entry(place).or_insert_with_key(|place| {
        log.events.places.push(place.clone());
        log.events.places.len() - 1
    });
    log.events.constructs.push(Construct { span, thread: THREAD.with(|&id| id), kind, place, calls });
    result
}

/// Each takes a place and then words. None of those that return nothing minds a result.
macro_rules! wrap {
    ($($name:ident($($word:ident),*) is $kind:ident;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(identity: *const Identity, $($word: usize),*) -> i32 {
            const NAME: &[u8] = concat!(stringify!($name), "\0").as_bytes();
            static REAL: LazyLock<usize> = LazyLock::new(|| objects::real_function(CStr::from_bytes_with_nul(NAME).expect("one NUL")));
            let real = unsafe { mem::transmute::<usize, extern "C" fn(*const Identity, $($word: usize),*) -> i32>(*REAL) };
            trace(Kind::$kind, identity, || real(identity, $($word),*))
        }
    )*};
}

wrap! {
    __tgt_target_kernel(device, teams, threads, region, arguments) is Target;
    __tgt_target_data_begin_mapper(device, count, bases, starts, sizes, types, names, mappers) is EnterData;
    __tgt_target_data_end_mapper(device, count, bases, starts, sizes, types, names, mappers) is ExitData;
    __tgt_target_data_update_mapper(device, count, bases, starts, sizes, types, names, mappers) is Update;
    __tgt_target_data_begin_nowait_mapper(device, count, bases, starts, sizes, types, names, mappers, a, b, c, d) is EnterData;
    __tgt_target_data_end_nowait_mapper(device, count, bases, starts, sizes, types, names, mappers, a, b, c, d) is ExitData;
    __tgt_target_data_update_nowait_mapper(device, count, bases, starts, sizes, types, names, mappers, a, b, c, d) is Update;
}

/// The host runtime calls this after a wait. One within a construct is part of that.
#[unsafe(no_mangle)]
extern "C" fn ompforge_profile_wait(seconds: f64) {
    if CALLS.try_with(|calls| calls.borrow().is_none()).unwrap_or(true) {
        let end = now();
        let span = Span { start: end - (seconds * 1e9) as u64, end };
        log().events.waits.push(Wait { span, thread: THREAD.with(|&id| id) });
    }
}
