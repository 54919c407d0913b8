//! The profile for a terminal.

use std::collections::BTreeMap;
use std::io::{self, Write};

use tabwriter::TabWriter;

use super::regions::{Profile, Region};

pub const COLUMNS: [&str; 9] =
    ["count", "kernel", "each", "waiting", "to device", "from device", "teams", "threads", "registers"];
/// JSON and the page have them all.
const MOST_ROWS: usize = 30;

/// With three digits, in the largest unit that it fills.
fn scaled(value: f64, units: &[(&str, f64)]) -> String {
    let (unit, size) = units.iter().rfind(|(_, size)| value >= *size).unwrap_or(&units[0]);
    let value = value / size;
    if value == 0.0 {
        "-".into()
    } else {
        format!("{value:.*} {unit}", usize::from(value < 99.95) + usize::from(value < 9.995))
    }
}

pub fn time(seconds: f64) -> String {
    scaled(seconds, &[("us", 1e-6), ("ms", 1e-3), ("s", 1.0)])
}

fn bytes(count: u64) -> String {
    if (1..1000).contains(&count) {
        format!("{count} B")
    } else {
        scaled(count as f64, &[("kB", 1e3), ("MB", 1e6), ("GB", 1e9)])
    }
}

pub fn cells(region: &Region) -> [String; COLUMNS.len()] {
    let launch = region
        .launch
        .map(|it| [it.teams, it.threads.into(), it.registers.into()].map(|number| number.to_string()));
    let [teams, threads, registers] = launch.unwrap_or(["-"; 3].map(String::from));
    let (kernel, each) =
        (time(region.kernel_seconds), time(region.kernel_seconds / region.count.max(1) as f64));
    let [up, down] = [region.bytes_to_device, region.bytes_from_device].map(bytes);
    [
        region.count.to_string(),
        kernel,
        each,
        time(region.waiting_seconds),
        up,
        down,
        teams,
        threads,
        registers,
    ]
}

pub fn totals(profile: &Profile) -> String {
    let parts: [fn(&Region) -> f64; 3] =
        [|it| it.kernel_seconds, |it| it.copy_seconds, |it| it.waiting_seconds];
    let [kernels, copies, waiting] = parts.map(|part| time(profile.total(part)));
    format!(
        "the run took {}; kernels {kernels}, copies {copies}, the host waiting {waiting}",
        time(profile.wall_seconds)
    )
}

pub fn advice(region: &Region) -> Option<String> {
    let advice = region.advice.as_ref()?;
    Some(advice.remark.iter().fold(advice.text.clone(), |text, id| format!("{text} [{id}]")))
}

/// A name may not move the cursor or break a row.
fn printable(text: &str) -> String {
    text.chars().map(|each| if each.is_control() { '\u{fffd}' } else { each }).collect()
}

pub fn table(profile: &Profile) -> io::Result<Vec<u8>> {
    let (mut out, shown) = (Vec::new(), &profile.regions[..profile.regions.len().min(MOST_ROWS)]);
    let mut table = TabWriter::new(&mut out);
    writeln!(table, "region\t{}\tfile", COLUMNS.join("\t"))?;
    for region in shown {
        let file = region.file.as_ref().map_or("-".into(), |file| printable(&file.to_string_lossy()));
        writeln!(table, "{}\t{}\t{file}", printable(&region.label()), cells(region).join("\t"))?;
    }
    table.flush()?;
    if shown.len() < profile.regions.len() {
        writeln!(
            out,
            "and {} cheaper regions, which --json and --html list",
            profile.regions.len() - shown.len()
        )?;
    }
    writeln!(out, "{}", totals(profile))?;
    for (region, advice) in shown.iter().filter_map(|region| Some((region, advice(region)?))) {
        writeln!(out, "note: {}: {advice}", printable(&region.label()))?;
    }
    Ok(out)
}

/// Regions pair up by function and line, so a stock build compares with the plugin's. The largest change comes first.
pub fn changes(old: &Profile, new: &Profile) -> io::Result<Vec<u8>> {
    #[derive(Clone, Copy, Default)]
    struct Side {
        kernel: f64,
        waiting: f64,
        bytes: u64,
    }
    let mut rows: BTreeMap<String, [Option<Side>; 2]> = BTreeMap::new();
    for (index, region) in [old, new]
        .into_iter()
        .enumerate()
        .flat_map(|(index, it)| it.regions.iter().map(move |each| (index, each)))
    {
        let side = rows.entry(region.label()).or_default()[index].get_or_insert_default();
        side.kernel += region.kernel_seconds;
        side.waiting += region.waiting_seconds;
        side.bytes =
            side.bytes.saturating_add(region.bytes_to_device).saturating_add(region.bytes_from_device);
    }
    let change = |sides: &[Option<Side>; 2]| {
        (sides[1].unwrap_or_default().kernel - sides[0].unwrap_or_default().kernel).abs()
    };
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_by(|one, other| change(&other.1).total_cmp(&change(&one.1)));

    let mut out = Vec::new();
    let mut table = TabWriter::new(&mut out);
    writeln!(table, "region\tkernel\tnew / old\twaiting\tcopied")?;
    for (label, sides) in rows {
        let both =
            |show: fn(Side) -> String| sides.map(|side| side.map_or("absent".into(), show)).join(" -> ");
        let ratio = sides[0]
            .zip(sides[1])
            .filter(|(old, _)| old.kernel > 0.0)
            .map(|(old, new)| format!("{:.2}", new.kernel / old.kernel));
        let (kernel, waiting, copied) =
            (both(|it| time(it.kernel)), both(|it| time(it.waiting)), both(|it| bytes(it.bytes)));
        writeln!(
            table,
            "{}\t{kernel}\t{}\t{waiting}\t{copied}",
            printable(&label),
            ratio.unwrap_or("-".into())
        )?;
    }
    table.flush()?;
    writeln!(out, "old: {}\nnew: {}", totals(old), totals(new))?;
    Ok(out)
}
