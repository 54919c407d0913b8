//! Tests of the plan on kernels that exist only as facts.

mod choices;
mod examples;
mod legality;
mod properties;
mod random;
