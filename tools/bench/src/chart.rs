//! Each workload's time relative to its CUDA twin, as dots on a logarithmic axis.

use anyhow::{Context, Result};

use crate::results::{CUDA, Results, is_variant};

const WIDTH: f64 = 760.0;
const LEFT: f64 = 110.0;
const RIGHT: f64 = WIDTH - 60.0;
const TOP: f64 = 62.0;
const ROW: f64 = 19.0;
const STOCK_COLOUR: &str = "#c2571a";
const OMPFORGE_COLOUR: &str = "#1565c0";
const CUDA_COLOUR: &str = "#2e7d32";

struct Row<'a> {
    name: &'a str,
    stock: f64,
    ompforge: f64,
}

/// Maps ratios to x positions.
struct Axis {
    lowest: f64,
    highest: f64,
}

impl Axis {
    fn around(rows: &[Row]) -> Axis {
        let ratios = || rows.iter().flat_map(|row| [row.stock, row.ompforge]);
        Axis { lowest: ratios().fold(1.0, f64::min) / 2.0, highest: ratios().fold(2.0, f64::max) }
    }

    fn x(&self, ratio: f64) -> f64 {
        (LEFT + (RIGHT - LEFT) * (ratio / self.lowest).ln() / (self.highest / self.lowest).ln()).round()
    }
}

pub fn svg(results: &Results) -> Result<String> {
    let version = results.llvm_versions().pop_last().context("there is nothing to draw")?;
    let rows = rows(results, version)?;
    let axis = Axis::around(&rows);
    let bottom = TOP + ROW * rows.len() as f64;
    let title =
        format!("Time relative to hand-written CUDA, lower is better ({}, LLVM {version})", results.gpu);
    let mut shapes = vec![text(LEFT, 20.0, "start", "#222", &title)];
    let legend = [("stock clang", STOCK_COLOUR), ("with ompforge", OMPFORGE_COLOUR), ("CUDA", CUDA_COLOUR)];
    for (index, (name, colour)) in legend.into_iter().enumerate() {
        let x = LEFT + 5.0 + 130.0 * index as f64;
        shapes.push(if colour == CUDA_COLOUR {
            line((x, 33.0), (x, 47.0), colour)
        } else {
            dot(x, 40.0, colour)
        });
        shapes.push(text(x + 10.0, 40.0, "start", colour, name));
    }
    for tick in [1, 2, 5, 10, 100, 1000, 10_000].into_iter().filter(|&tick| f64::from(tick) <= axis.highest) {
        let x = axis.x(tick.into());
        shapes.push(line((x, TOP - 8.0), (x, bottom), if tick == 1 { CUDA_COLOUR } else { "#e4e4e4" }));
        shapes.push(text(x, bottom + 12.0, "middle", "#555", &format!("{tick}×")));
    }
    shapes
        .extend(rows.iter().enumerate().flat_map(|(index, row)| draw(row, &axis, TOP + ROW * index as f64)));
    let height = bottom + 28.0;
    Ok(format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH}' height='{height}' viewBox='0 0 {WIDTH} {height}' \
         font-family='sans-serif' font-size='12'>\n<rect width='100%' height='100%' fill='white'/>\n{}\n</svg>\n",
        shapes.join("\n")
    ))
}

fn rows<'a>(results: &'a Results, version: &str) -> Result<Vec<Row<'a>>> {
    let row = |name| {
        let ratio = |side: &str| {
            let ratio = results.ratio(name, &format!("{side}-{version}"), CUDA);
            ratio.with_context(|| format!("the chart needs times for {name} from {side}-{version} and cuda"))
        };
        Ok(Row { name, stock: ratio("stock")?, ompforge: ratio("ompforge")? })
    };
    let mut rows = results
        .workloads()
        .into_iter()
        .filter(|name| !is_variant(name))
        .map(row)
        .collect::<Result<Vec<_>>>()?;
    rows.sort_by(|a, b| b.stock.total_cmp(&a.stock));
    Ok(rows)
}

fn draw(row: &Row, axis: &Axis, y: f64) -> Vec<String> {
    let (stock, ompforge) = (axis.x(row.stock), axis.x(row.ompforge));
    let mut shapes =
        vec![text(LEFT - 20.0, y, "end", "#222", row.name), line((stock, y), (ompforge, y), "#bbb")];
    let sides =
        [(row.stock, stock >= ompforge, STOCK_COLOUR), (row.ompforge, stock < ompforge, OMPFORGE_COLOUR)];
    for (ratio, is_slower, colour) in sides {
        let x = axis.x(ratio);
        // Labels stay clear of the CUDA line.
        let (at, anchor) = if is_slower { (x + 9.0, "start") } else { (x.min(axis.x(1.0)) - 9.0, "end") };
        let digits = if ratio < 10.0 { 2 } else { 0 };
        shapes.extend([dot(x, y, colour), text(at, y, anchor, colour, &format!("{ratio:.digits$}"))]);
    }
    shapes
}

fn dot(x: f64, y: f64, colour: &str) -> String {
    format!("<circle cx='{x}' cy='{y}' r='4.5' fill='{colour}'/>")
}

fn line((x1, y1): (f64, f64), (x2, y2): (f64, f64), colour: &str) -> String {
    format!("<line x1='{x1}' y1='{y1}' x2='{x2}' y2='{y2}' stroke='{colour}' stroke-width='1.5'/>")
}

fn text(x: f64, y: f64, anchor: &str, colour: &str, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    format!("<text x='{x}' y='{}' text-anchor='{anchor}' fill='{colour}'>{words}</text>", y + 4.0)
}
