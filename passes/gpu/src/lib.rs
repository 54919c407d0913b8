//! NVPTX and AMDGPU primitives behind one interface. No pass asks which vendor it compiles for.

#![forbid(unsafe_code)]

mod calls;
mod code;
mod dependent;
mod launch_bounds;
pub mod rounding;
mod target;

pub use calls::{depends_on_geometry, is_math_library};
pub use code::Scope;
pub use dependent::wait_for_previous_kernel;
pub use launch_bounds::{choose_registers, has_register_limits, prepare_launch_bounds, set_launch_bounds};
pub use target::{
    Target, architecture_of, flag_for_plugin_in_link, has_variable_length_arrays, is_gpu_module,
    may_link_machine_code,
};

/// Both vendors number these alike.
pub const GLOBAL_ADDRESS_SPACE: u32 = 1;
pub const SHARED_ADDRESS_SPACE: u32 = 3;
pub const CONSTANT_ADDRESS_SPACE: u32 = 4;

/// Whether a pointer in this space can lead to memory outside the launch.
pub fn is_global_or_generic(address_space: u32) -> bool {
    address_space <= GLOBAL_ADDRESS_SPACE
}
