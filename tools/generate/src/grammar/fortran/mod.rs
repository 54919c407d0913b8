//! The rules for Fortran. They keep the promise of those for C, on the constructs that flang 22 compiles.
//!
//! A kernel reads the array `a`, adds to each element of `b` in exactly one iteration, and reduces.
//! Both arrays have a border of one element around the loops' range.

mod after_loop;
mod arrays;
mod body;
mod kernel;
mod reduction;
mod swapping;
