//! Reduction items: their types, operators, sections and updates.

use super::scope::{Rules, Scope};
use super::{Construct, Feature, Generator, braces, pragma};
use crate::program::Node;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Signed,
    Unsigned,
    Float,
    Boolean,
    Complex,
}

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
const USER_DEFINED: [(&str, &str); 3] = [("Best", "better"), ("Colour", "blend"), ("long", "longer")];
/// Too long for shared memory, and so for a copy in every thread.
const HUGE_LENGTH: u64 = 13_001;

/// What keeps concurrent updates of a variable apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Guard {
    PrivateCopy,
    Atomic,
    Critical,
}

/// Where the items of a reduction clause are declared, which limits their shapes.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    CombinedLoop,
    OutermostParallelLoop,
    Elsewhere,
}

#[derive(Clone)]
struct Section {
    lower: u64,
    length: u64,
    /// Such as `[2:7]`, or nothing for a whole array.
    text: String,
    is_runtime: bool,
}

#[derive(Clone)]
pub struct Reduction {
    name: String,
    c_type: &'static str,
    kind: Kind,
    operator: &'static str,
    section: Option<Section>,
    pub guard: Guard,
}

impl Reduction {
    fn item(&self) -> String {
        format!("{}{}", self.name, self.section.as_ref().map_or("", |section| &section.text))
    }

    pub fn clause(&self) -> String {
        format!("reduction({} : {})", self.operator, self.item())
    }

    /// Whether an inner construct may make copies of it again.
    pub fn is_small(&self) -> bool {
        self.section.as_ref().is_none_or(|section| !section.is_runtime && section.length < 20)
    }

    fn bits(&self, element: &str) -> String {
        match (self.c_type, self.kind) {
            ("Best", _) => format!("mix((long){element}.value, {element}.at)"),
            ("Colour", _) => format!("({element}.r << 16 | {element}.g << 8 | {element}.b)"),
            ("__int128", _) => format!("mix({element}, {element} >> 64)"),
            (_, Kind::Complex) => format!("mix((long)__real__ {element}, (long)__imag__ {element})"),
            _ => format!("(long){element}"),
        }
    }
}

impl Generator {
    /// Declares a new item before the construct and stores its result after it.
    pub(super) fn reduction(&self, scope: &Scope, place: Place, construct: &mut Construct) -> Reduction {
        let (mut c_type, kind) = self.pick(&TYPES);
        let mut operator = self.pick(match kind {
            // The product of two unsigned shorts can overflow int.
            _ if c_type == "unsigned short" => &["+", "&", "|", "^", "min", "max"][..],
            Kind::Signed | Kind::Unsigned => {
                &["+", "+", "+", "-", "*", "&", "|", "^", "&&", "||", "min", "max"]
            }
            Kind::Float => &["+", "+", "+", "-", "*", "&&", "||", "min", "max"],
            Kind::Boolean => &["&&", "||"],
            Kind::Complex => &["+"],
        });
        if self.uses(Feature::UserReduction, 12) {
            (c_type, operator) = self.pick(&USER_DEFINED);
        }
        let kind = if c_type == "long" { Kind::Signed } else { kind };
        let percent = match place {
            // Clang emits invalid host IR for an array of _Bool.
            _ if c_type == "_Bool" => 0,
            Place::CombinedLoop => 30,
            _ => 12,
        };
        let section = self.uses(Feature::ArrayReduction, percent).then(|| self.section(scope, place, c_type));
        let reduction =
            Reduction { name: self.name("r"), c_type, kind, operator, section, guard: Guard::PrivateCopy };
        self.declare_and_observe(&reduction, scope, construct);
        reduction
    }

    /// A shared variable that threads update under `atomic` or `critical`.
    pub(super) fn guarded_variable(&self, scope: &Scope, construct: &mut Construct) -> Reduction {
        let (c_type, kind) =
            self.pick(&[("int", Kind::Signed), ("u64", Kind::Unsigned), ("double", Kind::Float)]);
        let operator = if kind == Kind::Float { "+" } else { self.pick(&["+", "+", "^", "|"]) };
        let guard = if self.uses(Feature::Critical, 40) { Guard::Critical } else { Guard::Atomic };
        let variable = Reduction { name: self.name("g"), c_type, kind, operator, section: None, guard };
        self.declare_and_observe(&variable, scope, construct);
        variable
    }

    fn section(&self, scope: &Scope, place: Place, c_type: &str) -> Section {
        let length = match place {
            Place::CombinedLoop if matches!(c_type, "int" | "unsigned" | "double") && self.chance(15) => {
                HUGE_LENGTH
            }
            Place::CombinedLoop => self.pick(&[1, 2, 3, 8, 17, 33, 64, 131]),
            _ => self.pick(&[1, 2, 3, 8]),
        };
        let is_runtime =
            place != Place::Elsewhere && scope.level == 0 && self.uses(Feature::RuntimeLength, 35);
        let lower = self.pick(&[0, 0, 1, 5]);
        let text = match is_runtime {
            true => format!("[{}:{length} + z]", self.maybe_hidden(lower)),
            false if lower == 0 && self.chance(30) => String::new(),
            false => format!("[{}:{length}]", self.maybe_hidden(lower)),
        };
        Section { lower, length, text, is_runtime }
    }

    fn declare_and_observe(&self, reduction: &Reduction, scope: &Scope, construct: &mut Construct) {
        let Reduction { name, c_type, .. } = reduction;
        construct.results.push(reduction.item());
        let Some(section) = &reduction.section else {
            let initial = self.term(reduction, &self.value(scope), 3);
            construct.before.push(Node::Line(format!("{c_type} {name} = {initial};")));
            construct.after.push(self.store(scope, &reduction.bits(name)));
            return;
        };
        // The elements around a section must stay as they are.
        let total = section.lower + section.length + u64::from(!section.text.is_empty());
        let each = format!("for (int e = 0; e < {total}; e++)");
        let initial = self.term(reduction, &format!("mix({}, e)", self.value(scope)), 3);
        construct.before.push(Node::Line(match !section.text.is_empty() && self.chance(50) {
            true => format!("{c_type} {name}_array[{total}], *{name} = {name}_array;"),
            false => format!("{c_type} {name}[{total}];"),
        }));
        construct.before.push(Node::Line(format!("{each} {name}[e] = {initial};")));
        construct
            .after
            .push(Node::Block(each, vec![self.store(scope, &reduction.bits(&format!("{name}[e]")))]));
    }

    /// An operand made from `hash`. Operators that saturate change their variable once in `rarity` times.
    fn term(&self, reduction: &Reduction, hash: &str, rarity: u64) -> String {
        let Reduction { c_type, kind, operator, .. } = *reduction;
        let rare = format!("({hash} % {rarity} == 0)");
        let term = match (operator, kind) {
            ("better", _) => return format!("(Best){{{hash} % 50 + 1, {hash} % 997}}"),
            ("blend", _) => return format!("(Colour){{{hash}, {hash} >> 8, {hash} % 251}}"),
            ("longer", _) => format!("-(long)({hash} % 9973) - 1"),
            ("&&", _) => format!("!{rare}"),
            ("||", _) => rare,
            ("&", _) => format!("~((u64){rare} << ({hash} >> 20) % 64)"),
            ("|", _) => format!("(u64){rare} << ({hash} >> 20) % 64"),
            ("^", _) | ("+" | "-", Kind::Unsigned) => hash.into(),
            ("*", Kind::Unsigned) => format!("{hash} | 1"),
            ("*", _) => format!("{hash} % 2 ? 1 : -1"),
            // All on one side of zero, which shows a wrong identity.
            ("min", _) => format!("{hash} % 120 + 1"),
            ("max", Kind::Unsigned) => hash.into(),
            ("max", _) => format!("-(long)({hash} % 120) - 1"),
            (_, Kind::Complex) => format!("__builtin_complex((double)({hash} % 9), -(double)({hash} % 5))"),
            _ => format!("(long)({hash} % 17) - 7"),
        };
        format!("({c_type})({term})")
    }

    pub(super) fn update(&self, reduction: &Reduction, scope: &Scope) -> Node {
        let Reduction { name, c_type, .. } = reduction;
        let per_element = scope.executions / reduction.section.as_ref().map_or(1, |section| section.length);
        let term = self.term(reduction, "h", per_element / self.pick(&[1, 4]) + 2);
        let mut body = vec![Node::Line(format!("u64 h = {}; {c_type} t = {term};", self.value(scope)))];
        let element = |shift: u32| match &reduction.section {
            Some(Section { lower, length, .. }) => format!("{name}[{lower} + (h >> {shift}) % {length}]"),
            None => name.clone(),
        };
        let target = element(self.pick(&[33, 33, 62]));
        let may_be_copied = reduction.section.as_ref().is_none_or(|section| section.length < HUGE_LENGTH);
        let is_unusual = may_be_copied && scope.rules != Rules::Simd && self.chance(25);
        match reduction.guard {
            Guard::Atomic => {
                body.extend([
                    pragma("atomic", &[]),
                    Node::Line(format!("{name} {}= t;", reduction.operator)),
                ]);
            }
            Guard::Critical => body.extend([pragma("critical", &[]), self.combine(reduction, name)]),
            // Updating an element while it is swapped with another is right only in a private copy.
            Guard::PrivateCopy if is_unusual && reduction.section.is_some() && self.chance(60) => {
                let other = element(13);
                let swap =
                    Node::Line(format!("{{ {c_type} s = {target}; {target} = {other}; {other} = s; }}"));
                body.extend([swap.clone(), self.combine(reduction, &other), swap]);
            }
            Guard::PrivateCopy if is_unusual => {
                body.extend([
                    Node::Line(format!("{c_type} *p = escape(&{target});")),
                    self.combine(reduction, "*p"),
                ]);
            }
            Guard::PrivateCopy => body.push(self.combine(reduction, &target)),
        }
        Node::Optional(vec![braces(body)])
    }

    /// Combines `t` into `x`, in one of the ways that people write it.
    fn combine(&self, reduction: &Reduction, x: &str) -> Node {
        let operator = reduction.operator;
        let comparison = if operator == "min" { '<' } else { '>' };
        Node::Line(match (operator, self.chance(50)) {
            ("better" | "blend" | "longer", _) => format!("{x} = {operator}({x}, t);"),
            ("min" | "max", true) => format!("if (t {comparison} {x}) {x} = t;"),
            ("min" | "max", false) => format!("{x} = {x} {comparison} t ? {x} : t;"),
            ("&&" | "||", _) => format!("{x} = {x} {operator} t * 2;"),
            (_, true) => format!("{x} = {x} {operator} t;"),
            _ => format!("{x} {operator}= t;"),
        })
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
