//! The results as one Markdown table for each LLVM version.

use crate::results::{CUDA, LONG_ARRAY_REDUCTIONS, Results, is_variant};

pub fn markdown(results: &Results) -> String {
    results.llvm_versions().into_iter().map(|version| table(results, version)).collect()
}

fn table(results: &Results, version: &str) -> String {
    let [stock, tuned, ompforge] = ["stock", "tuned", "ompforge"].map(|side| format!("{side}-{version}"));
    let measured = results.sides();
    let mut sides = vec![CUDA, &stock, &tuned, &ompforge];
    sides.retain(|side| measured.contains(side));
    let mut ratios = vec![(&*stock, CUDA), (&tuned, CUDA), (&ompforge, CUDA), (&stock, &ompforge)];
    ratios.retain(|(side, baseline)| measured.contains(side) && measured.contains(baseline));

    let mut header = vec!["Workload".to_string()];
    header.extend(sides.iter().map(|side| format!("{} ms", title(side))));
    header.extend(ratios.iter().map(|(side, baseline)| format!("{} / {}", title(side), title(baseline))));
    let workload_row = |&workload: &&str| {
        let mut row = vec![workload.to_string()];
        row.extend(
            sides.iter().map(|side| results.get(workload, side).map_or("-".into(), |o| o.to_string())),
        );
        row.extend(ratios.iter().map(|(side, baseline)| ratio(results.ratio(workload, side, baseline))));
        row
    };
    let mean_row = |label: String, workloads: &[&str]| {
        let mut row = vec![String::new(); sides.len() + 1];
        row[0] = label;
        row.extend(
            ratios.iter().map(|(side, baseline)| ratio(results.geometric_mean(workloads, side, baseline))),
        );
        row
    };

    let (variants, main): (Vec<_>, Vec<_>) =
        results.workloads().into_iter().partition(|name| is_variant(name));
    let short: Vec<_> = main.iter().copied().filter(|name| !LONG_ARRAY_REDUCTIONS.contains(name)).collect();
    let mut rows = vec![header];
    rows.extend(main.iter().map(workload_row));
    rows.extend((main.len() > 1).then(|| mean_row(format!("**Geometric mean of {}**", main.len()), &main)));
    if short.len() > 1 && short.len() < main.len() {
        rows.push(mean_row("**Without long array reductions**".into(), &short));
    }
    rows.extend(variants.iter().map(workload_row));
    format!("LLVM {version} on {}\n\n{}\n", results.gpu, aligned(&rows))
}

fn title(side: &str) -> &str {
    side.split_once('-').map_or("CUDA", |(name, _)| name)
}

fn ratio(value: Option<f64>) -> String {
    value.map_or("-".into(), |value| format!("{value:.2}"))
}

fn aligned(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
    let mut rule: Vec<_> = widths.iter().map(|width| "-".repeat(width - 1) + ":").collect();
    rule[0] = "-".repeat(widths[0]);
    let line = |row: &Vec<String>| {
        let numbers = row.iter().zip(&widths).skip(1).map(|(cell, &width)| format!(" {cell:>width$} |"));
        format!("| {:1$} |{2}\n", row[0], widths[0], numbers.collect::<String>())
    };
    [&rows[0], &rule].into_iter().chain(&rows[1..]).map(line).collect()
}
