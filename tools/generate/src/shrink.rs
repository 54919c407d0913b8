//! Removes statements from a failing program for as long as it fails in the same way.

use std::path::Path;

use anyhow::{Context, Result};

use crate::compiler::Compiler;
use crate::program::Program;

/// If stock passes the whole program, it must pass the small one too.
pub fn shrink(mut program: Program, compiler: &Compiler, folder: &Path, seconds: u32) -> Result<Program> {
    let failure = compiler.failure_of(&program, folder, seconds)?;
    let failure = failure.with_context(|| format!("seed {} passes with {compiler}", program.seed))?;
    eprintln!("shrinking: {failure}");
    let stock_passes =
        |program: &Program| anyhow::Ok(compiler.stock().failure_of(program, folder, seconds)?.is_none());
    let stock_passed = stock_passes(&program)?;
    let mut index = 0;
    while let Some(smaller) = program.without(index) {
        let still_fails =
            compiler.failure_of(&smaller, folder, seconds)?.is_some_and(|new| new.kind == failure.kind);
        if still_fails && (!stock_passed || stock_passes(&smaller)?) {
            program = smaller;
        } else {
            index += 1;
        }
    }
    Ok(program)
}
