//! The places in LLVM's pipelines at which the plugin runs.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// Asked for by name in opt.
    Named,
    /// Before any of LLVM's passes: the only stage that sees clang's own structure.
    CompileStart,
    CompileEnd,
    LinkStart,
    LinkEnd,
}
