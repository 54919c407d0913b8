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
//! - Arithmetic is exact: floating-point values are small integers, and signed sums cannot overflow.

mod group;
mod kernel;
mod loop_construct;
mod loop_header;
mod reduction;
mod scope;
mod sequential;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use crate::program::{Node, Program};

/// Constructs that can be left out, to look past a known fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Feature {
    ArrayReduction,
    /// An array section whose length is a run-time value, which stock clang cannot compile
    RuntimeLength,
    UserReduction,
    NestedParallel,
    /// The dynamic, guided and runtime schedules
    DynamicSchedule,
    FunctionPointer,
    /// A weak function, whose body the optimizer may not trust
    OpaqueCall,
    Critical,
    IfClause,
    /// A deferred target task
    TargetNowait,
}

const RESERVED_WORDS: u64 = 64;

pub fn generate(seed: u64, without: &[Feature]) -> Program {
    let generator = Generator {
        random: fastrand::Rng::with_seed(seed).into(),
        without: without.to_vec(),
        used: RefCell::default(),
        names: Cell::new(0),
        words: Cell::new(RESERVED_WORDS),
    };
    let kernels = generator.pick(&[1, 1, 1, 2]);
    let body = (0..kernels).map(|_| Node::Optional(generator.kernel())).collect();
    Program { seed, body, words: generator.words.get(), kernels, features: generator.used.take() }
}

struct Generator {
    random: RefCell<fastrand::Rng>,
    without: Vec<Feature>,
    used: RefCell<BTreeSet<Feature>>,
    names: Cell<u32>,
    words: Cell<u64>,
}

impl Generator {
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
        // A run-time length is a compile error in a kernel that an opaque call keeps from being rewritten.
        let conflicts = match feature {
            Feature::RuntimeLength => self.used.borrow().contains(&Feature::OpaqueCall),
            Feature::OpaqueCall => self.used.borrow().contains(&Feature::RuntimeLength),
            _ => false,
        };
        let chosen = self.chance(percent) && !conflicts && !self.without.contains(&feature);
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

    fn thread_count(&self) -> u64 {
        self.pick(&[1, 2, 3, 7, 31, 32, 32, 33, 63, 64, 64, 65, 96, 100, 128, 128, 160, 256, 257, 1024])
    }
}

fn pragma(directive: &str, clauses: &[String]) -> Node {
    Node::OffloadOnly(format!("#pragma omp {directive} {}", clauses.join(" ")).trim_end().into())
}

fn braces(body: Vec<Node>) -> Node {
    Node::Block(String::new(), body)
}

fn expect(condition: &str) -> Node {
    Node::Optional(vec![Node::OffloadOnly(format!("EXPECT({condition});"))])
}

/// A construct's clauses and the code that they need around it and at the top of its body.
#[derive(Default)]
struct Construct {
    before: Vec<Node>,
    clauses: Vec<String>,
    /// What an enclosing `target` must map for the results to come back.
    results: Vec<String>,
    entry: Vec<Node>,
    after: Vec<Node>,
}

impl Construct {
    fn around(self, directives: Vec<Node>, statement: Node) -> Vec<Node> {
        [self.before, directives, vec![statement], self.after].concat()
    }
}
