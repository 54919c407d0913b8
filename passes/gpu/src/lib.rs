//! NVPTX and AMDGPU primitives behind one interface. No pass asks which vendor it compiles for.

#![forbid(unsafe_code)]

mod calls;
mod code;
mod launch_bounds;
pub mod rounding;
mod target;

pub use calls::{depends_on_geometry, is_math_library};
pub use code::Scope;
pub use launch_bounds::{LaunchBounds, set_launch_bounds};
pub use target::{
    Target, architecture_of, flag_for_plugin_in_link, has_variable_length_arrays, is_gpu_module,
    may_link_machine_code,
};

/// Both vendors number these alike.
pub const SHARED_ADDRESS_SPACE: u32 = 3;
pub const CONSTANT_ADDRESS_SPACE: u32 = 4;
