//! How a reduction's variable gets its values.

use super::locks::under_lock;
use super::reduction::HUGE_LENGTH;
use super::reduction_item::{Guard, Kind, Reduction, Section};
use super::scope::{Rules, Scope};
use super::{Generator, braces, pragma};
use crate::program::Node;

impl Generator {
    /// An operand made from `hash`. Operators that saturate change their variable once in `rarity` times.
    pub(super) fn term(&self, reduction: &Reduction, hash: &str, rarity: u64) -> String {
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
            (_, Kind::Subnormal) => format!("((long)({hash} % 17) - 7) * 0x1p-140f"),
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
        let compound = Node::Line(format!("{name} {}= t;", reduction.operator));
        match reduction.guard {
            Guard::Atomic => body.extend([pragma("atomic", &[]), compound]),
            Guard::Lock => body.extend(under_lock(name, compound)),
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
        if let Some(function) = &reduction.own_function {
            return Node::Line(format!("{x} = {function}({x}, t);"));
        }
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
}
