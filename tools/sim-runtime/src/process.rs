//! The start and the end of a simulated program.

use crate::{driver, statistics};

#[used]
#[unsafe(link_section = ".init_array")]
static START: extern "C" fn() = start;

#[used]
#[unsafe(link_section = ".fini_array")]
static END: extern "C" fn() = end;

extern "C" fn start() {
    driver::library::redirect_calls();
}

extern "C" fn end() {
    driver::library::check_all_ran();
    statistics::print();
}
