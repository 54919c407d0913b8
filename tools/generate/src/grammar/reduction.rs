//! Chooses reduction items: their types, operators and sections.

use super::locks::add_lock;
use super::reduction_item::{Guard, Kind, Reduction, Section};
use super::scope::{Rules, Scope};
use super::{Construct, Feature, Generator, define};
use crate::program::{Function, Home, Node};

const TYPES: [(&str, Kind); 18] = [
    ("signed char", Kind::Signed),
    ("short", Kind::Signed),
    ("int", Kind::Signed),
    ("int", Kind::Signed),
    ("long", Kind::Signed),
    ("__int128", Kind::Signed),
    ("unsigned char", Kind::Unsigned),
    ("unsigned short", Kind::Unsigned),
    ("unsigned", Kind::Unsigned),
    ("u64", Kind::Unsigned),
    ("float", Kind::Float),
    ("float", Kind::Float),
    ("double", Kind::Float),
    ("double", Kind::Float),
    ("double", Kind::Float),
    ("_Bool", Kind::Boolean),
    ("float _Complex", Kind::Complex),
    ("double _Complex", Kind::Complex),
];
/// Too long for shared memory, and so for a copy in every thread.
pub const HUGE_LENGTH: u64 = 13_001;

/// Where the items of a reduction clause are declared, which limits their shapes.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    CombinedLoop,
    OutermostParallelLoop,
    /// A `simd` loop with no worksharing.
    Simd,
    Scan,
    /// A taskloop, or a group of tasks.
    Task,
    Elsewhere,
}

impl Generator {
    /// Declares a new item before the construct and stores its result after it.
    pub(super) fn reduction(&self, scope: &Scope, place: Place, construct: &mut Construct) -> Reduction {
        let (mut c_type, kind) =
            if self.uses(Feature::Subnormal, 3) { ("float", Kind::Subnormal) } else { self.pick(&TYPES) };
        let mut operator = self.pick(match kind {
            // The product of two unsigned shorts can overflow int.
            _ if c_type == "unsigned short" => &["+", "&", "|", "^", "min", "max"][..],
            Kind::Signed | Kind::Unsigned => {
                &["+", "+", "+", "-", "*", "&", "|", "^", "&&", "||", "min", "max"]
            }
            Kind::Float => &["+", "+", "+", "-", "*", "&&", "||", "min", "max"],
            Kind::Boolean => &["&&", "||"],
            Kind::Complex | Kind::Subnormal => &["+"],
        });
        if kind != Kind::Subnormal && self.uses(Feature::UserReduction, 12) {
            // Stock code reads omp_orig while another thread combines into it.
            (c_type, operator) = match !scope.may_meet_stock_runtime() && self.uses(Feature::OmpOrig, 33) {
                true => ("long", "longer"),
                // It also loses bytes of an item whose size is odd.
                false if scope.may_meet_stock_runtime() => ("Best", "better"),
                false => self.pick(&[("Best", "better"), ("Colour", "blend")]),
            };
        }
        let kind = if c_type == "long" { Kind::Signed } else { kind };
        let percent = match place {
            // Clang emits invalid host IR for an array of _Bool.
            _ if c_type == "_Bool" => 0,
            // It gives the private copy of a local array the original's address.
            Place::Simd => 0,
            // It emits invalid IR for a scan of an array.
            Place::Scan => 0,
            // It crashes on a task's section if the operator has no initializer.
            Place::Task if operator == "blend" => 0,
            Place::CombinedLoop | Place::Task => 30,
            _ => 12,
        };
        let section = self.uses(Feature::ArrayReduction, percent).then(|| self.section(scope, place, c_type));
        let mut reduction =
            Reduction { section, ..Reduction::scalar(self.name("r"), (c_type, kind), operator) };
        self.maybe_update_by_function(&mut reduction, 20, construct);
        self.declare_and_observe(&reduction, scope, construct);
        reduction
    }

    /// Defines a function that is named like the operator, but halves its operand first.
    pub(super) fn maybe_update_by_function(
        &self,
        reduction: &mut Reduction,
        percent: u64,
        construct: &mut Construct,
    ) {
        // These are free for a static function in a file without <math.h>.
        let (names, comparison) = match reduction.operator {
            "max" => (["@maxnum", "@fmax", "@fmaxf", "@maximum"], '>'),
            "min" => (["@minnum", "@fmin", "@fminf", "@minimum"], '<'),
            _ => return,
        };
        let Some(name) = self.library_name(&names, percent) else { return };
        construct.before.push(Node::Function(Function {
            home: self.pick(&[Home::Static, Home::NoInline]),
            signature: format!("{0} {name}({0} a, {0} b)", reduction.c_type),
            body: vec![Node::Line(format!("return a {comparison} b / 2 ? a : b / 2;"))],
            name: name.clone(),
        }));
        reduction.own_function = Some(name);
    }

    /// A shared variable that threads update under `atomic`, `critical` or a lock.
    pub(super) fn guarded_variable(&self, scope: &Scope, construct: &mut Construct) -> Reduction {
        let (c_type, kind) =
            self.pick(&[("int", Kind::Signed), ("u64", Kind::Unsigned), ("double", Kind::Float)]);
        let operator = if kind == Kind::Float { "+" } else { self.pick(&["+", "+", "^", "|"]) };
        let guard = match scope.may_meet_stock_runtime() {
            false if !scope.is_on_host && self.uses(Feature::ContendedLock, 35) => Guard::Lock,
            false if self.uses(Feature::Critical, 45) => Guard::Critical,
            _ => Guard::Atomic,
        };
        let variable = Reduction { guard, ..Reduction::scalar(self.name("g"), (c_type, kind), operator) };
        self.declare_and_observe(&variable, scope, construct);
        if guard == Guard::Lock {
            add_lock(&variable.name, construct);
        }
        variable
    }

    fn section(&self, scope: &Scope, place: Place, c_type: &str) -> Section {
        let length = match place {
            _ if scope.may_meet_stock_runtime() => self.pick(&[1, 2, 3, 8]),
            Place::CombinedLoop if matches!(c_type, "int" | "unsigned" | "double") && self.chance(15) => {
                HUGE_LENGTH
            }
            Place::CombinedLoop => self.pick(&[1, 2, 3, 8, 17, 33, 64, 131]),
            _ => self.pick(&[1, 2, 3, 8]),
        };
        let is_runtime = !matches!(place, Place::Task | Place::Elsewhere)
            && scope.level == 0
            && !scope.may_meet_stock_runtime()
            && self.uses(Feature::RuntimeLength, 35);
        let lower = self.pick(&[0, 0, 1, 5]);
        let text = match is_runtime {
            true => format!("[{}:{length} + z]", self.maybe_hidden(lower)),
            false if lower == 0 && self.chance(30) => String::new(),
            // Clang does not capture a bound's variables for a task.
            false if place == Place::Task => format!("[{lower}:{length}]"),
            false => format!("[{}:{length}]", self.maybe_hidden(lower)),
        };
        Section { lower, length, text, is_runtime }
    }

    pub(super) fn declare_and_observe(
        &self,
        reduction: &Reduction,
        scope: &Scope,
        construct: &mut Construct,
    ) {
        let Reduction { name, c_type, .. } = reduction;
        construct.results.push(reduction.item());
        let Some(section) = &reduction.section else {
            let initial = self.term(reduction, &self.value(scope), 3);
            construct.before.push(define(name, format!("{c_type} {name} = {initial};")));
            construct.after.push(self.store(scope, &reduction.bits(name)));
            return;
        };
        // The elements around a section must stay as they are.
        let total = section.lower + section.length + u64::from(!section.text.is_empty());
        let each = format!("for (int e = 0; e < {total}; e++)");
        let initial = self.term(reduction, &format!("mix({}, e)", self.value(scope)), 3);
        construct.before.push(define(
            name,
            match !section.text.is_empty() && self.chance(50) {
                true => format!("{c_type} {name}_array[{total}], *{name} = {name}_array;"),
                false => format!("{c_type} {name}[{total}];"),
            },
        ));
        construct.before.push(define(name, format!("{each} {name}[e] = {initial};")));
        let store = self.store(scope, &reduction.bits(&format!("{name}[e]")));
        construct.after.push(Node::Optional(vec![Node::Block(each, vec![store])]));
    }

    /// Enters a construct that runs its body in several threads or lanes. Each private accumulator
    /// joins its reduction clause or is no longer updated.
    pub(super) fn inherit_reductions(&self, inner: &mut Scope, construct: &mut Construct) {
        inner.accumulators.retain(|reduction| match reduction.guard {
            Guard::PrivateCopy => reduction.is_small() && self.chance(80),
            _ => inner.rules == Rules::Free,
        });
        let inherited = inner.accumulators.iter().filter(|reduction| reduction.guard == Guard::PrivateCopy);
        construct.clauses.extend(inherited.map(Reduction::clause));
    }

    pub(super) fn add_reductions(
        &self,
        outer: &Scope,
        inner: &mut Scope,
        place: Place,
        construct: &mut Construct,
    ) {
        for _ in 0..self.pick(&[0, 0, 0, 1, 1, 1, 2, 3]) {
            let reduction = self.reduction(outer, place, construct);
            construct.clauses.push(reduction.clause());
            inner.accumulators.push(reduction);
        }
    }
}
