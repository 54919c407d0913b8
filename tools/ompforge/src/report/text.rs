//! The report for people.

use std::io::{self, Write};

use clap::ValueEnum;
use tabwriter::TabWriter;

use super::compare::Comparison;
use super::figure::Figure;
use super::kernel::Kernel;

pub fn table(out: &mut impl Write, kernels: &[Kernel]) -> io::Result<()> {
    let mut table = TabWriter::new(&mut *out);
    let row = |cell: &dyn Fn(Figure) -> String| {
        Figure::value_variants().iter().map(|&figure| cell(figure)).collect::<Vec<_>>().join("\t")
    };
    writeln!(table, "kernel\tarch\t{}", row(&Figure::name))?;
    for kernel in kernels {
        writeln!(table, "{}\t{}\t{}", kernel.label(), kernel.arch, row(&|figure| figure.show(kernel)))?;
    }
    table.flush()?;
    for kernel in kernels {
        warnings(out, kernel)?;
    }
    if kernels.iter().any(|kernel| !kernel.linked) {
        writeln!(out, "note: this code is not linked yet; the program's own link may change the figures")?;
    }
    Ok(())
}

fn warnings(out: &mut impl Write, kernel: &Kernel) -> io::Result<()> {
    let (label, arch) = (kernel.label(), &kernel.arch);
    kernel.warnings.iter().try_for_each(|warning| writeln!(out, "warning: {label} on {arch}: {warning}"))
}

pub fn changes(out: &mut impl Write, comparisons: &[Comparison]) -> io::Result<()> {
    let mut table = TabWriter::new(&mut *out);
    let mut unchanged = 0;
    for comparison in comparisons {
        let Some(kernel) = comparison.new.or(comparison.old) else { continue };
        let place = format!("{}\t{}", kernel.label(), kernel.arch);
        let Some((old, new)) = comparison.old.zip(comparison.new) else {
            writeln!(table, "{place}\t{}", if comparison.new.is_some() { "added" } else { "removed" })?;
            continue;
        };
        unchanged += usize::from(comparison.changed.is_empty());
        for figure in &comparison.changed {
            let verdict = if comparison.worse.contains(figure) { ", worse" } else { "" };
            writeln!(
                table,
                "{place}\t{}\t{} -> {}{verdict}",
                figure.name(),
                figure.show(old),
                figure.show(new)
            )?;
        }
    }
    table.flush()?;
    for Comparison { old, new, .. } in comparisons {
        let is_news = |new: &&Kernel| old.is_none_or(|old| old.warnings != new.warnings);
        new.filter(is_news).map_or(Ok(()), |new| warnings(out, new))?;
    }
    let worse = comparisons.iter().filter(|comparison| !comparison.worse.is_empty()).count();
    writeln!(out, "kernels: {}, unchanged: {unchanged}, worse: {worse}", comparisons.len())
}
