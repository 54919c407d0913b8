//! The profile as one page: a table of regions, and then their source with each region's figures above its line.

use std::io::{self, Write};
use std::path::Path;

use super::regions::{Profile, Region};
use super::sources::read_text;
use super::text::{self, COLUMNS};

const STYLE: &str = include_str!("page.css");
/// Shown before and after each region's line.
const CONTEXT: (usize, usize) = (4, 24);

fn escape(text: &str) -> String {
    html_escape::encode_quoted_attribute(text).into()
}

fn advice(region: &Region) -> String {
    text::advice(region)
        .map(|advice| format!("<div class=\"advice\">{}</div>", escape(&advice)))
        .unwrap_or_default()
}

pub fn write(out: &mut dyn Write, profile: &Profile) -> io::Result<()> {
    let command = escape(&profile.command.join(" "));
    writeln!(out, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">")?;
    writeln!(
        out,
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
    )?;
    writeln!(
        out,
        "<meta name=\"viewport\" content=\"width=device-width\">\n<title>Profile of {command}</title>\n<style>{STYLE}</style>"
    )?;
    writeln!(out, "<h1>Profile of <code>{command}</code></h1>\n<p>{}</p>", text::totals(profile))?;

    // The dearest region's file comes first.
    let mut files: Vec<(&Path, String)> = Vec::new();
    for file in profile.regions.iter().filter_map(|region| region.file.as_deref()) {
        if files.iter().all(|(known, _)| *known != file) {
            files.extend(read_text(file).map(|text| (file, text)));
        }
    }
    let is_shown = |region: &Region| files.iter().any(|(file, text)| is_in(region, file, text));
    table(out, profile, is_shown)?;
    for (file, text) in &files {
        let regions: Vec<_> =
            profile.regions.iter().enumerate().filter(|(_, region)| is_in(region, file, text)).collect();
        source(out, file, text, &regions)?;
    }
    if !profile.regions.iter().all(is_shown) {
        writeln!(
            out,
            "<p>Some regions' source was not found. Build with <code>-g</code>, or name a folder with <code>--source</code>.</p>"
        )?;
    }
    writeln!(out, "</html>")
}

fn is_in(region: &Region, file: &Path, text: &str) -> bool {
    region.file.as_deref() == Some(file)
        && region.line.is_some_and(|line| (1..=text.lines().count()).contains(&(line as usize)))
}

fn table(out: &mut dyn Write, profile: &Profile, is_shown: impl Fn(&Region) -> bool) -> io::Result<()> {
    let tagged = |tag: &str, cells: &[&str]| {
        cells.iter().map(|cell| format!("<{tag}>{cell}</{tag}>")).collect::<String>()
    };
    writeln!(
        out,
        "<div class=\"wide\"><table>\n<tr><th>region</th><th>of the GPU's time</th>{}</tr>",
        tagged("th", &COLUMNS)
    )?;
    let total = profile.total(Region::cost).max(f64::MIN_POSITIVE);
    for (index, region) in profile.regions.iter().enumerate() {
        let (label, percent) = (escape(&region.label()), 100.0 * region.cost() / total);
        let label = if is_shown(region) { format!("<a href=\"#region-{index}\">{label}</a>") } else { label };
        let advice = advice(region);
        let share = format!("<span class=\"bar\" style=\"width: {percent:.1}px\"></span> {percent:.1}%");
        writeln!(
            out,
            "<tr><td>{label}{advice}</td><td>{share}</td>{}</tr>",
            tagged("td", &text::cells(region).each_ref().map(String::as_str))
        )?;
    }
    writeln!(out, "</table></div>")
}

fn source(out: &mut dyn Write, file: &Path, text: &str, regions: &[(usize, &Region)]) -> io::Result<()> {
    writeln!(out, "<h2>{}</h2>\n<div class=\"source wide\">", escape(&file.to_string_lossy()))?;
    let mut was_shown = true;
    for (number, line) in (1..).zip(text.lines()) {
        let start = |region: &Region| region.line.unwrap_or(0) as usize;
        let is_shown = regions
            .iter()
            .any(|(_, region)| number + CONTEXT.0 >= start(region) && number <= start(region) + CONTEXT.1);
        for (index, region) in regions.iter().filter(|(_, region)| start(region) == number) {
            let figures = COLUMNS
                .iter()
                .zip(text::cells(region))
                .filter(|(_, cell)| cell != "-")
                .map(|(name, cell)| format!("{name} <b>{cell}</b>"));
            let advice = advice(region);
            let (label, figures) = (escape(&region.label()), figures.collect::<Vec<_>>().join(", "));
            writeln!(out, "<div class=\"figures\" id=\"region-{index}\">{label}: {figures}{advice}</div>")?;
        }
        match (is_shown, std::mem::replace(&mut was_shown, is_shown)) {
            (true, _) => writeln!(out, "<div class=\"line\"><span>{number}</span>{}</div>", escape(line))?,
            (false, true) => writeln!(out, "<div class=\"line\"><span>&hellip;</span></div>")?,
            (false, false) => {}
        }
    }
    writeln!(out, "</div>")
}
