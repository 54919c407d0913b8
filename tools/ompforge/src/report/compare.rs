//! Pairs the kernels of two builds and lists what changed.

use std::collections::BTreeMap;

use clap::ValueEnum;
use serde::Serialize;

use super::figure::Figure;
use super::kernel::Kernel;

/// A kernel in both builds, or in one only.
#[derive(Serialize)]
pub struct Comparison<'a> {
    pub old: Option<&'a Kernel>,
    pub new: Option<&'a Kernel>,
    pub changed: Vec<Figure>,
    pub worse: Vec<Figure>,
}

/// Symbols do not survive a rebuild: they hold the source file's inode, and lines move. So a function's
/// regions pair in order when both builds have equally many, and otherwise by line.
pub fn compare<'a>(old: &'a [Kernel], new: &'a [Kernel], watched: &[Figure]) -> Vec<Comparison<'a>> {
    let mut functions = BTreeMap::<_, [Vec<&Kernel>; 2]>::new();
    for (side, kernels) in [old, new].into_iter().enumerate() {
        for kernel in kernels {
            functions.entry((&kernel.arch, &kernel.function)).or_default()[side].push(kernel);
        }
    }
    let mut pairs = Vec::new();
    for [old, mut new] in functions.into_values() {
        let in_order = old.len() == new.len();
        for old in old {
            let partner = new.iter().position(|new| in_order || new.line == old.line);
            pairs.push((Some(old), partner.map(|index| new.remove(index))));
        }
        pairs.extend(new.into_iter().map(|new| (None, Some(new))));
    }
    let comparisons = pairs.into_iter().map(|(old, new)| {
        let select = |figures: &[Figure], test: fn(Figure, &Kernel, &Kernel) -> bool| {
            let holds = |&figure: &Figure| old.zip(new).is_some_and(|(old, new)| test(figure, old, new));
            figures.iter().copied().filter(holds).collect()
        };
        let changed =
            select(Figure::value_variants(), |figure, old, new| figure.show(old) != figure.show(new));
        Comparison { old, new, changed, worse: select(watched, Figure::got_worse) }
    });
    comparisons.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paired_lines(old: &[u32], new: &[u32]) -> Vec<[u32; 2]> {
        let kernel = |&line| Kernel { line: Some(line), ..Kernel::default() };
        let [old, new] = [old, new].map(|lines| lines.iter().map(kernel).collect::<Vec<_>>());
        let line = |kernel: Option<&Kernel>| kernel.and_then(|kernel| kernel.line).unwrap_or(0);
        compare(&old, &new, &[]).iter().map(|pair| [line(pair.old), line(pair.new)]).collect()
    }

    #[test]
    fn moved_regions_pair_in_order_and_others_by_line() {
        assert_eq!(paired_lines(&[5, 9], &[9, 13]), [[5, 9], [9, 13]]);
        assert_eq!(paired_lines(&[5, 9], &[3, 9, 20]), [[5, 0], [9, 9], [0, 3], [0, 20]]);
    }
}
