//! The run as a trace in Chrome's JSON format, which Perfetto opens.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use ompforge_abi::symbol::Origin;
use ompforge_profile_events::{Events, Kind, Span};
use serde_json::{Value, json};

use super::record::Run;
use super::regions::Region;
use super::summary::{locations, own_spans};

pub fn write(out: &mut dyn Write, run: &Run) -> Result<()> {
    let starts = |events: &Events| {
        let (of_host, of_gpu) =
            (events.constructs.iter().map(|it| it.span.start), events.kernels.iter().map(|it| it.span.start));
        of_host.chain(of_gpu).chain(events.copies.iter().map(|it| it.span.start)).min()
    };
    let zero = run.processes.iter().filter_map(starts).min().unwrap_or(0);
    let mut separator = "";
    write!(out, "{{\"traceEvents\": [")?;
    for events in &run.processes {
        let (process, mut tracks) = (events.process, BTreeMap::new());
        for (track, name, span, details) in slices(events) {
            let next = tracks.len() + 1;
            let track = *tracks.entry(track).or_insert(next);
            let (start, length) =
                (span.start.saturating_sub(zero) as f64 / 1e3, span.nanoseconds() as f64 / 1e3);
            let slice = json!({"ph": "X", "pid": process, "tid": track, "name": name, "ts": start, "dur": length, "args": details});
            write!(out, "{}\n{slice}", std::mem::replace(&mut separator, ","))?;
        }
        for (name, track) in tracks {
            write!(
                out,
                ",\n{}",
                json!({"ph": "M", "pid": process, "tid": track, "name": "thread_name", "args": {"name": name}})
            )?;
        }
    }
    Ok(writeln!(out, "]}}")?)
}

/// Each with its track, its name and its details.
fn slices(events: &Events) -> impl Iterator<Item = (String, String, Span, Value)> {
    let (of_stream, of_thread) =
        (|device, stream| format!("GPU {device}, stream {stream}"), |thread| format!("host thread {thread}"));
    let (labels, locations): (Vec<String>, _) =
        (events.kernel_names.iter().map(|name| Origin::of(name).label()).collect(), locations(events));
    let kernels = own_spans(events).into_iter().map(move |(run, span)| {
        let details = json!({"teams": run.blocks, "threads": run.threads, "registers": run.registers});
        (of_stream(run.device, run.stream), labels[run.name].clone(), span, details)
    });
    let copies = events.copies.iter().map(move |copy| {
        let name = if copy.is_to_device { "copy to the device" } else { "copy from the device" };
        (of_stream(copy.device, copy.stream), name.into(), copy.span, json!({"bytes": copy.bytes}))
    });
    let constructs = events.constructs.iter().map(move |construct| {
        let label = || Region::new(construct.kind, locations[construct.place].function.clone()).label();
        (
            of_thread(construct.thread),
            if construct.kind == Kind::Target { "target".into() } else { label() },
            construct.span,
            json!({}),
        )
    });
    let waits = events
        .waits
        .iter()
        .map(move |wait| (of_thread(wait.thread), "wait for queued kernels".into(), wait.span, json!({})));
    kernels.chain(copies).chain(constructs).chain(waits)
}
