//! Asks clang what a user's command will do, and works out what to add to it.
//!
//! ```text
//! let clang = ClangCommand::read(words)?;           // what the command does
//! let toolchain = Toolchain::find(&clang)?;         // which LLVM, CUDA and GPUs it uses
//! let mut additions = Additions::default();
//! additions.add_toolchain(&clang, &toolchain)?;     // what stock offloading needs
//! additions.add_plugin(&toolchain, &options)?;
//! additions.apply_to(&clang).status()?;
//! ```

mod additions;
mod command;
pub mod driver;
mod flag;
mod pipes;
mod plan;
mod registers;
pub mod rocm;
mod toolchain;
mod vendor;

pub use additions::Additions;
pub use command::ClangCommand;
pub use flag::joined;
pub use registers::hold_register_limit;
pub use toolchain::{Toolchain, cuda_path, cuda_toolkits};
pub use vendor::Vendor;
