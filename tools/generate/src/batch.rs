//! Packs programs into binaries, since a build's fixed cost is that of several programs.

use crate::compiler::Compiler;
use crate::feature::Feature;
use crate::program::Program;

/// Programs that share a binary.
pub struct Batch<'a> {
    pub compiler: &'a Compiler,
    pub programs: Vec<Program>,
}

impl Batch<'_> {
    fn admits(&self, program: &Program) -> bool {
        let names = program.bare_names();
        // One `final` clause in a file keeps the plugin from sharing any of its taskloops.
        let has_final = |each: &Program| each.features.contains(&Feature::FinalTask);
        self.programs.iter().all(|other| {
            self.compiler.needs_lto_flag(other) == self.compiler.needs_lto_flag(program)
                && has_final(other) == has_final(program)
                && other.bare_names().is_disjoint(&names)
        })
    }
}

/// Runs of `size` programs take turns through the compilers.
pub fn pack(programs: Vec<Program>, compilers: &[Compiler], size: usize) -> Vec<Batch<'_>> {
    let mut shares = vec![Vec::new(); compilers.len()];
    for (index, program) in programs.into_iter().enumerate() {
        shares[index / size % compilers.len()].push(program);
    }
    let mut batches = Vec::new();
    for (compiler, mut share) in compilers.iter().zip(shares) {
        // One program that needs a second file or a host fallback makes its whole batch pay.
        share.sort_by_cached_key(|each| {
            (each.has_second_file(), each.features.contains(&Feature::HostFallback))
        });
        let mut own: Vec<Batch> = Vec::new();
        for program in share {
            match own.iter_mut().find(|batch| batch.programs.len() < size && batch.admits(&program)) {
                Some(batch) => batch.programs.push(program),
                None => own.push(Batch { compiler, programs: vec![program] }),
            }
        }
        batches.extend(own);
    }
    batches.sort_by_key(|batch| batch.programs[0].seed);
    batches
}
