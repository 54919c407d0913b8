//! What code at one point of the program may read, write and contain.

use super::reduction_item::Reduction;
use super::{Generator, define};
use crate::program::{Node, Setting};

/// How often a statement may run, which bounds both the run time and every sum.
const MAX_EXECUTIONS: u64 = 6000;
/// No GPU has larger blocks.
const MAX_THREADS: u64 = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rules {
    Free,
    /// Strictly nested in `teams`: only parallel regions, and no queries about threads.
    InTeams,
    /// In a `loop` region: parallel and simd loops, but no queries and no synchronization.
    Concurrent,
    /// In a `simd` region: no OpenMP at all.
    Simd,
}

/// Where a kernel calls functions whose bodies the compiler cannot see.
#[derive(Clone, Copy, PartialEq)]
pub enum Callees {
    Known,
    /// Only where the plugin must still rewrite the kernel.
    UnknownInRegions,
    /// Anywhere, so the kernel may stay as stock clang makes it.
    Unknown,
}

#[derive(Clone, PartialEq)]
pub struct Variable {
    pub name: String,
    pub c_type: &'static str,
    pub length: Option<u64>,
}

impl Variable {
    /// Whether a clause can name it; `(*p)` cannot be.
    pub fn is_plain_scalar(&self) -> bool {
        self.length.is_none() && !self.name.starts_with('(')
    }
}

#[derive(Clone)]
pub struct Scope {
    /// An expression below `instances` that tells apart the instances that may run at the same time.
    pub id: String,
    pub instances: u64,
    pub executions: u64,
    /// How many more statements may nest.
    pub room: u32,
    /// The number of enclosing parallel regions.
    pub level: u32,
    /// How often the kernel is launched.
    pub launches: u64,
    pub max_teams: Option<u64>,
    pub thread_limit: u64,
    /// A bound on the size of the innermost region.
    pub max_threads: u64,
    /// What `omp_set_num_threads` has just asked for.
    pub requested_threads: Option<u64>,
    /// The innermost region is nested, or has `num_threads` or `if`.
    pub is_narrow: bool,
    /// The level of the innermost explicit task.
    pub task_level: Option<u32>,
    pub is_on_host: bool,
    pub callees: Callees,
    pub is_in_unknown_callee: bool,
    /// What holds for `teams` where it has no clause.
    pub environment: Vec<Setting>,
    pub rules: Rules,
    pub readable: Vec<Variable>,
    pub writable: Vec<Variable>,
    /// Variables that sequential code may update with their operator.
    pub accumulators: Vec<Reduction>,
    /// Shared variables that a worksharing loop may reduce into.
    pub shared_reductions: Vec<Reduction>,
}

impl Scope {
    pub fn host(environment: &[Setting]) -> Scope {
        Scope {
            id: "0".into(),
            instances: 1,
            executions: 1,
            room: 4,
            level: 0,
            launches: 1,
            max_teams: None,
            thread_limit: MAX_THREADS,
            max_threads: MAX_THREADS,
            requested_threads: None,
            is_narrow: false,
            task_level: None,
            is_on_host: true,
            callees: Callees::Known,
            is_in_unknown_callee: false,
            environment: environment.to_vec(),
            rules: Rules::Free,
            readable: Vec::new(),
            writable: Vec::new(),
            accumulators: Vec::new(),
            shared_reductions: Vec::new(),
        }
    }

    pub fn max_trips(&self) -> u64 {
        (MAX_EXECUTIONS / self.executions).max(1)
    }

    pub fn setting(&self, clause: &str) -> Option<u64> {
        self.environment.iter().find(|setting| setting.clause == clause).map(|setting| setting.value)
    }

    /// Such code must keep away from the stock runtime's faults, which the docs list.
    pub fn may_meet_stock_runtime(&self) -> bool {
        self.callees == Callees::Unknown || self.is_in_unknown_callee
    }

    /// The kernel is meant to have unknown callees, and this code is not in one yet.
    pub fn wants_call(&self) -> bool {
        self.callees != Callees::Known && !self.is_in_unknown_callee
    }

    pub fn nested(&self) -> Scope {
        Scope {
            room: self.room.saturating_sub(1),
            is_on_host: false,
            requested_threads: None,
            ..self.clone()
        }
    }

    /// The scope of work that runs beside other work, and so may write nothing that it shares.
    pub fn concurrent(&self) -> Scope {
        Scope { writable: Vec::new(), ..self.nested() }
    }

    /// A task with an unknown callee would leave its kernel refused.
    pub fn enter_task(&mut self) {
        (self.task_level, self.callees) = (Some(self.level), Callees::Known);
    }

    pub fn hide(&mut self, variable: &Variable) {
        self.readable.retain(|other| other != variable);
    }

    pub fn add_value(&mut self, name: &str) {
        self.readable.push(Variable { name: name.into(), c_type: "u64", length: None });
    }
}

impl Generator {
    /// Makes `scope` that of one iteration, and declares its id.
    pub(super) fn enter_iteration(&self, scope: &mut Scope, index: &str, trips: u64) -> Node {
        let id = self.name("id");
        let declaration = define(&id, format!("u64 {id} = {} * {trips} + {index};", scope.id));
        scope.add_value(&id);
        scope.id = id;
        scope.instances *= trips.max(1);
        scope.executions *= trips.max(1);
        declaration
    }

    pub(super) fn thread_count(&self, scope: &Scope) -> u64 {
        match scope.callees {
            Callees::Known if self.chance(2) => MAX_THREADS,
            Callees::Known => {
                self.pick(&[1, 2, 3, 7, 31, 32, 32, 33, 63, 64, 64, 65, 96, 100, 128, 160, 256, 257])
            }
            // The stock runtime's reductions need whole warps.
            _ => self.pick(&[64, 128, 128, 192]),
        }
    }

    /// A well-mixed `u64` expression.
    pub(super) fn value(&self, scope: &Scope) -> String {
        let first = if self.chance(70) { scope.id.clone() } else { self.operand(scope) };
        format!("mix({first}, {})", self.operand(scope))
    }

    fn operand(&self, scope: &Scope) -> String {
        let index = format!("({} + {})", scope.id, self.below(60));
        let pool = if self.chance(40) { &scope.writable } else { &scope.readable };
        match self.pick_any(pool).or_else(|| self.pick_any(&scope.readable)).filter(|_| self.chance(85)) {
            Some(Variable { name, length: Some(length), .. }) => format!("{name}[{index} % {length}]"),
            Some(Variable { name, .. }) => name,
            None => format!("INPUT{index}"),
        }
    }

    pub(super) fn condition(&self, scope: &Scope) -> String {
        match self.below(6) {
            0 => "z == 0".into(),
            1 => "z != 0".into(),
            _ => format!("{} % 3 != 0", self.value(scope)),
        }
    }

    /// Records `value` in the instance's own word of `out`.
    pub(super) fn store(&self, scope: &Scope, value: &str) -> Node {
        let word = format!("out[{} + {}]", self.allocate(scope.instances), scope.id);
        Node::Optional(vec![Node::Line(format!("{word} = mix({word}, {value});"))])
    }

    /// Declares and initializes a scalar or an array.
    pub(super) fn declare(&self, scope: &Scope, length: Option<u64>) -> (Variable, Node) {
        let c_type = self.pick(&["u64", "u64", "unsigned", "int", "unsigned short", "signed char"]);
        let (name, value) = (self.name("v"), self.value(scope));
        let line = match length {
            Some(length) => {
                format!(
                    "{c_type} {name}[{length}]; for (int e = 0; e < {length}; e++) {name}[e] = {value} + e;"
                )
            }
            None => format!("{c_type} {name} = {value};"),
        };
        let declaration = define(&name, line);
        (Variable { name, c_type, length }, declaration)
    }
}
