//! Builds a random legal OpenMP program from a seed.
//!
//! The serial version is the same text without its directives, so every rule here keeps one promise:
//! the result does not depend on the number of teams or threads, nor on their order.
//!
//! - Code runs in one of three ways: in every team (`kernel`), in every thread of a parallel region
//!   (`group`), or once for each logical instance (`sequential`). Only the last has side effects.
//! - Each instance has an id, and each store has its own words of `out`, indexed by that id. A store
//!   mixes the old word in, so running it twice or not at all shows.
//! - A variable that threads share is written only between two barriers.
//! - Tasks are joined before their parent writes again, and only `depend` orders siblings.
//! - State passes between iterations only as far as `schedule` guarantees who runs them.
//! - What does depend on those numbers is held against the clauses, and never stored.
//! - Arithmetic is exact: floating-point values are small integers, and signed sums cannot overflow.

mod allocators;
mod calls;
mod cancellation;
mod carried;
mod counting;
mod fortran;
mod group;
mod kernel;
mod locks;
mod lone_thread;
mod loop_construct;
mod loop_header;
mod mapping;
mod memory;
mod reducing;
mod reduction;
mod reduction_item;
mod rewritten_only;
mod scans;
mod schedule;
mod scope;
mod sequential;
mod stepping;
mod taskloops;
mod tasks;
mod uneven;
mod update;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use crate::feature::Feature;
use crate::program::{Language, Node, Note, Program, Setting};

const RESERVED_WORDS: u64 = 64;
/// The few programs above this size would take half of a campaign's time.
const MAX_NODES: usize = 125;
const PERCENT_OF_LARGE_KEPT: u8 = 15;
/// The rarest feature is in more than one program of a thousand.
const MAX_DRAWS: usize = 20_000;

/// The seed's first program that has one of the features in `with`, if that names any.
pub fn generate(language: Language, seed: u64, with: &[Feature], without: &[Feature]) -> Option<Program> {
    let mut random = fastrand::Rng::with_seed(seed);
    let is_wanted =
        |program: &Program| with.is_empty() || with.iter().any(|feature| program.features.contains(feature));
    (0..MAX_DRAWS).map(|_| next_program(language, seed, &mut random, without)).find(is_wanted)
}

fn next_program(language: Language, seed: u64, random: &mut fastrand::Rng, without: &[Feature]) -> Program {
    if language == Language::Fortran {
        let generator = Generator::new(random.fork(), without);
        let mut body = vec![Node::Optional(generator.fortran_kernel())];
        body.extend(
            generator.uses(Feature::SwappedPointers, 15).then(|| Node::Optional(generator.swapping_steps())),
        );
        let (words, features) = (generator.words.get(), generator.used.take());
        return Program { language, seed, body, words, environment: Vec::new(), features };
    }
    loop {
        let generator = Generator::new(random.fork(), without);
        let mut program = draw(seed, &generator);
        if program.nodes().count() <= MAX_NODES || random.u8(..100) < PERCENT_OF_LARGE_KEPT {
            // Its many small nodes are cheap, so they do not count.
            program.body.extend(
                generator.uses(Feature::TimeSteps, 15).then(|| Node::Optional(generator.time_steps())),
            );
            program.body.extend(
                generator.uses(Feature::DataClauses, 15).then(|| Node::Optional(generator.mapped_steps())),
            );
            return Program { words: generator.words.get(), features: generator.used.take(), ..program };
        }
    }
}

fn draw(seed: u64, generator: &Generator) -> Program {
    generator.uses(Feature::HostFallback, 10);
    let environment =
        if generator.uses(Feature::Environment, 12) { generator.environment() } else { Vec::new() };
    let kernels = generator.pick(&[1, 1, 1, 2]);
    let body = (0..kernels).map(|_| Node::Optional(generator.kernel(&environment))).collect();
    Program { language: Language::C, seed, body, words: 0, environment, features: BTreeSet::new() }
}

struct Generator {
    random: RefCell<fastrand::Rng>,
    without: Vec<Feature>,
    used: RefCell<BTreeSet<Feature>>,
    names: Cell<u32>,
    library_names: RefCell<BTreeSet<&'static str>>,
    words: Cell<u64>,
    /// How much the program allocates on the device in all.
    heap_bytes: Cell<u64>,
}

impl Generator {
    fn new(random: fastrand::Rng, without: &[Feature]) -> Generator {
        Generator {
            random: random.into(),
            without: without.to_vec(),
            used: RefCell::default(),
            names: Cell::new(0),
            library_names: RefCell::default(),
            words: Cell::new(RESERVED_WORDS),
            heap_bytes: Cell::new(0),
        }
    }

    fn below(&self, limit: u64) -> u64 {
        self.random.borrow_mut().u64(..limit)
    }

    fn chance(&self, percent: u64) -> bool {
        self.below(100) < percent
    }

    fn pick<T: Clone>(&self, choices: &[T]) -> T {
        self.pick_any(choices).expect("a choice")
    }

    fn pick_any<T: Clone>(&self, choices: &[T]) -> Option<T> {
        self.random.borrow_mut().choice(choices).cloned()
    }

    /// Decides by chance to use a feature, unless it is left out.
    fn uses(&self, feature: Feature, percent: u64) -> bool {
        let chosen = self.chance(percent) && !self.without.contains(&feature);
        self.used.borrow_mut().extend(chosen.then_some(feature));
        chosen
    }

    fn name(&self, stem: &str) -> String {
        format!("{stem}{}", self.names.replace(self.names.get() + 1))
    }

    /// The first of `count` fresh words of `out`.
    fn allocate(&self, count: u64) -> u64 {
        self.words.replace(self.words.get() + count)
    }

    /// The number as a constant, or hidden from the compiler.
    fn maybe_hidden(&self, number: impl std::fmt::Display) -> String {
        if self.chance(50) { format!("({number} + z)") } else { number.to_string() }
    }

    fn environment(&self) -> Vec<Setting> {
        let teams =
            Setting { variable: "OMP_NUM_TEAMS", clause: "num_teams", value: self.pick(&[1, 2, 4, 7]) };
        let threads = Setting {
            variable: "OMP_TEAMS_THREAD_LIMIT",
            clause: "thread_limit",
            value: self.pick(&[128, 192]),
        };
        self.pick(&[&[teams][..], &[teams], &[teams, threads], &[threads]]).to_vec()
    }
}

fn pragma(directive: &str, clauses: &[String]) -> Node {
    Node::Directive(directive.trim_end().into(), clauses.to_vec())
}

fn define(variable: &str, line: String) -> Node {
    Node::Definition(variable.into(), line)
}

fn braces(body: Vec<Node>) -> Node {
    Node::Block(String::new(), body)
}

fn expect(condition: &str) -> Node {
    expect_by(&[], condition)
}

/// A check that holds because of those clauses.
fn expect_by(clauses: &[&'static str], condition: &str) -> Node {
    let notes = clauses.iter().map(|clause| Node::Note(Note::ReliesOn(clause)));
    Node::Optional(notes.chain([Node::OffloadOnly(format!("EXPECT({condition});"))]).collect())
}

/// A construct's clauses and the code that they need around it and at the top of its body.
#[derive(Default)]
struct Construct {
    before: Vec<Node>,
    clauses: Vec<String>,
    /// What an enclosing `target` must map for the results to come back.
    results: Vec<String>,
    /// What it must map even where a reduction implies that for the results.
    maps: Vec<String>,
    entry: Vec<Node>,
    after: Vec<Node>,
}

impl Construct {
    fn around(self, directives: Vec<Node>, statement: Node) -> Vec<Node> {
        [self.before, directives, vec![statement], self.after].concat()
    }
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    fn features(without: &[Feature]) -> BTreeSet<Feature> {
        let seeds =
            (0..360).map(|seed| (Language::C, seed)).chain((0..40).map(|seed| (Language::Fortran, seed)));
        seeds.flat_map(|(language, seed)| generate(language, seed, &[], without).unwrap().features).collect()
    }

    #[test]
    fn the_seeds_of_the_test_suite_hold_every_feature_unless_it_is_left_out() {
        assert_eq!(features(&[]), Feature::value_variants().iter().copied().collect());
        assert_eq!(features(Feature::value_variants()), BTreeSet::new());
    }

    #[test]
    fn a_program_holds_one_of_the_features_that_are_asked_for() {
        let with = [Feature::Scan, Feature::Taskloop];
        for seed in 0..20 {
            let program = generate(Language::C, seed, &with, &[]).unwrap();
            let is_asked_for = |name: &str| name == "scan" || name.contains("taskloop");
            assert!(
                program.nodes().any(|node| matches!(node, Node::Directive(name, _) if is_asked_for(name)))
            );
        }
        assert!(generate(Language::Fortran, 0, &with, &[]).is_none());
    }
}
