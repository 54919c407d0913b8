//! A reduction's variable, its clause and its update from the iteration's number `t`.

use crate::feature::Feature;
use crate::grammar::Generator;

pub struct Reduction {
    pub name: String,
    pub declaration: String,
    pub start: String,
    pub clause: String,
    pub update: String,
    /// Mixes the result into `out`.
    pub report: String,
}

/// Each operator with a start and an update, in which `X` stands for the variable and `T` for a number.
const ARITHMETIC: [(&str, &str, &str); 6] = [
    ("+", "5", "X = X + T"),
    ("+", "-2", "X = T + X"),
    ("+", "0", "if (t > 0) X = X - T"),
    ("max", "-3", "X = max(X, T)"),
    ("min", "90", "X = min(T, X)"),
    ("*", "3", "if (mod(t, 3) == 0) X = X * (-1)"),
];
const BITWISE: [(&str, &str, &str); 3] = [
    ("iand", "-2", "X = iand(X, not(T))"),
    ("ior", "1024", "X = ior(X, T)"),
    ("ieor", "6", "X = ieor(X, T)"),
];
const LOGICAL: [(&str, &str, &str); 4] = [
    (".and.", ".true.", "X = X .and. t /= 17"),
    (".or.", ".false.", "X = X .or. t == 17"),
    (".eqv.", ".false.", "X = X .eqv. t > 3"),
    (".neqv.", ".true.", "X = X .neqv. t > 3"),
];

impl Generator {
    pub(super) fn fortran_reduction(&self) -> Reduction {
        let (name, kind) = (self.name("r"), self.pick(&[4, 8]));
        let (ty, number, whole, rules) = match self.below(10) {
            0..4 => ("integer", "int(t, K)", "int(X, 8)", [&ARITHMETIC[..], &BITWISE].concat()),
            4..8 => ("real", "real(t, K)", "int(X, 8)", ARITHMETIC.to_vec()),
            8 => (
                "complex",
                "cmplx(t, 1, K)",
                "int(real(X), 8) * 5 + int(aimag(X), 8)",
                ARITHMETIC[..3].to_vec(),
            ),
            _ => ("logical", "", "merge(1_8, 0_8, X)", LOGICAL.to_vec()),
        };
        let (operator, start, update) = self.pick(&rules);
        let (shape, element) = match self.uses(Feature::ArrayReduction, 30) {
            false => ("", ""),
            true => self.pick(&[
                ("(1)", "(1)"),
                ("(3)", "(1 + modulo(t, 3))"),
                ("(-2:5)", "(modulo(t, 8) - 2)"),
                ("(2, 0:2)", "(1 + modulo(t, 2), modulo(t, 3))"),
                ("(0:99)", "(modulo(t, 100))"),
                ("(9, 11)", "(1 + modulo(t, 9), 1 + modulo(t, 11))"),
            ]),
        };
        let (word, number) = (self.allocate(1), number.replace('K', &kind.to_string()));
        Reduction {
            declaration: format!("{ty}({kind}) :: {name}{shape}"),
            start: format!("{name} = {start}"),
            clause: format!("reduction({operator}: {name})"),
            update: update.replace('T', &number).replace('X', &format!("{name}{element}")),
            report: format!("out({word}) = mix(out({word}), digest([{}]))", whole.replace('X', &name)),
            name,
        }
    }
}
