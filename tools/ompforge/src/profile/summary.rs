//! Adds a run's events up by region.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSymbol, SymbolKind};
use ompforge_abi::symbol::Origin;
use ompforge_profile_events::{Construct, Events, KernelRun, Kind, Place, Span};

use super::advice::Adviser;
use super::record::Run;
use super::regions::{FORMAT, Launch, Profile, Region};
use super::sources::Sources;

const OUTSIDE: &str = "(no construct)";

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Kernel(String),
    Data(Kind, Location),
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub function: String,
    file: Option<PathBuf>,
    line: Option<u32>,
}

#[derive(Default)]
struct Totals {
    regions: BTreeMap<Key, Region>,
    longest: BTreeMap<Key, u64>,
}

pub fn summarize(run: &Run, sources: Option<&Sources>) -> Profile {
    let mut totals = Totals::default();
    run.processes.iter().for_each(|events| totals.add(events));
    let adviser = Adviser::read(run.processes.iter().flat_map(|events| &events.objects).map(Path::new));
    let mut regions: Vec<Region> = totals.regions.into_values().collect();
    for region in &mut regions {
        region.file = region.file.take().or_else(|| sources?.file_of(region.kernel.as_deref()?));
        region.advice = adviser.about(region);
    }
    regions.sort_by(|one, other| other.cost().total_cmp(&one.cost()));
    Profile {
        format: FORMAT,
        command: run.command.clone(),
        wall_seconds: run.wall_time.as_secs_f64(),
        regions,
    }
}

fn seconds(span: Span) -> f64 {
    span.nanoseconds() as f64 / 1e9
}

/// In the order of their ends. A kernel that starts early only waits for the one before it, which is not its own time.
pub fn own_spans(events: &Events) -> Vec<(&KernelRun, Span)> {
    let mut runs: Vec<&KernelRun> = events.kernels.iter().collect();
    runs.sort_by_key(|run| run.span.end);
    let mut last_ends = HashMap::new();
    let own = |run: &KernelRun| {
        let earlier = last_ends.insert((run.device, run.stream), run.span.end).unwrap_or(0);
        Span { start: run.span.start.max(earlier), end: run.span.end }
    };
    runs.iter().copied().zip(runs.iter().copied().map(own)).collect()
}

/// For each of the process's places.
pub fn locations(events: &Events) -> Vec<Location> {
    let mut files: HashMap<&Path, Vec<u8>> = HashMap::new();
    let mut locations = Vec::new();
    for place in &events.places {
        locations.push(match place {
            Place::Source(text) => in_source(text).unwrap_or_default(),
            Place::Code(path, address) => {
                let path = Path::new(path);
                let bytes = files.entry(path).or_insert_with(|| fs::read(path).unwrap_or_default());
                let unnamed = || format!("{}+{address:#x}", path.file_name().unwrap_or_default().display());
                Location {
                    function: function_at(bytes, *address).unwrap_or_else(unnamed),
                    ..Location::default()
                }
            }
        });
    }
    locations
}

/// A file's name may hold the separator.
fn in_source(text: &str) -> Option<Location> {
    let [_, line, function, file] =
        text.strip_prefix(';')?.strip_suffix(";;")?.rsplitn(4, ';').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    Some(Location { function: function.into(), file: Some(file.into()), line: line.parse().ok() })
}

fn function_at(file: &[u8], return_address: u64) -> Option<String> {
    let object = object::File::parse(file).ok()?;
    let holds = |symbol: &object::Symbol| {
        return_address.wrapping_sub(1).wrapping_sub(symbol.address()) < symbol.size()
    };
    let symbol = object
        .symbols()
        .chain(object.dynamic_symbols())
        .filter(|symbol| symbol.kind() == SymbolKind::Text)
        .find(holds)?;
    Some(Origin::of(symbol.name().ok()?).label())
}

impl Totals {
    fn region(&mut self, key: &Key) -> &mut Region {
        if !self.regions.contains_key(key) {
            let region = match key {
                Key::Kernel(name) => {
                    let origin = Origin::of(name);
                    let function = origin.without_line().label();
                    Region {
                        line: origin.line,
                        kernel: Some(name.clone()),
                        ..Region::new(Kind::Target, function)
                    }
                }
                Key::Data(kind, Location { function, file, line }) => {
                    Region { file: file.clone(), line: *line, ..Region::new(*kind, function.clone()) }
                }
            };
            self.regions.insert(key.clone(), region);
        }
        self.regions.get_mut(key).expect("just made")
    }

    fn add(&mut self, events: &Events) {
        let kernel_keys: Vec<Key> = events.kernel_names.iter().cloned().map(Key::Kernel).collect();
        let runs = own_spans(events);
        for &(run, span) in &runs {
            self.add_launch(&kernel_keys[run.name], run, span);
        }
        // A wait ends soon after the last kernel that it is for.
        for wait in &events.waits {
            let ended = runs.partition_point(|(run, _)| run.span.end <= wait.span.end);
            if let Some((run, _)) = runs[..ended].last() {
                self.region(&kernel_keys[run.name]).waiting_seconds += seconds(wait.span);
            }
        }

        let kernel_of_call: HashMap<u32, usize> =
            events.kernels.iter().map(|run| (run.call, run.name)).collect();
        let (locations, mut owners, mut spans) = (locations(events), HashMap::new(), BTreeMap::new());
        // The plugin asks for an update of nothing before a reduction.
        let does_something =
            |construct: &&Construct| construct.kind != Kind::Update || !construct.calls.is_empty();
        for construct in events.constructs.iter().filter(does_something) {
            let location = &locations[construct.place];
            let key = match construct.calls.iter().rev().find_map(|call| kernel_of_call.get(call)) {
                Some(&name) if construct.kind == Kind::Target => kernel_keys[name].clone(),
                // It ran on another device, or on the host.
                _ if construct.kind == Kind::Target => continue,
                _ => Key::Data(construct.kind, location.clone()),
            };
            let region = self.region(&key);
            region.count += u64::from(construct.kind != Kind::Target);
            region.waiting_seconds += seconds(construct.span);
            region.file = region.file.take().or_else(|| location.file.clone());
            spans.insert(construct.span.start, (construct.span.end, key.clone()));
            owners.extend(construct.calls.iter().map(|&call| (call, key.clone())));
        }
        let outside = Key::Data(Kind::Update, Location { function: OUTSIDE.into(), ..Location::default() });
        for copy in &events.copies {
            // The host runtime's own threads make the pieces of a large copy.
            let around =
                || spans.range(..=copy.span.start).next_back().filter(|(_, (end, _))| copy.span.end <= *end);
            let owner = owners.get(&copy.call).or_else(|| around().map(|(_, (_, key))| key));
            let region = self.region(owner.unwrap_or(&outside));
            region.count += u64::from(owner.is_none());
            region.copy_seconds += seconds(copy.span);
            *(if copy.is_to_device { &mut region.bytes_to_device } else { &mut region.bytes_from_device }) +=
                copy.bytes;
        }
    }

    fn add_launch(&mut self, key: &Key, run: &KernelRun, span: Span) {
        let is_longest = self.longest.get(key).is_none_or(|&longest| span.nanoseconds() > longest);
        let region = self.region(key);
        region.count += 1;
        region.kernel_seconds += seconds(span);
        if is_longest {
            region.launch =
                Some(Launch { teams: run.blocks, threads: run.threads, registers: run.registers });
            self.longest.insert(key.clone(), span.nanoseconds());
        }
    }
}
