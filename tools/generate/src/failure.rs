//! The ways in which a program can fail.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FailureKind {
    Build,
    /// The plugin said something that the program does not allow.
    Remark,
    WrongAnswer,
    Race,
    Crash,
    Timeout,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

impl Failure {
    /// Whether the two may be one fault, seen in programs of different sizes.
    pub fn resembles(&self, other: &Failure) -> bool {
        // Words with digits are lines, addresses and names, except for a remark's id.
        let is_stable = |word: &&str| word.starts_with("[OF") || !word.contains(|c: char| c.is_ascii_digit());
        let [own, others] = [self, other].map(|failure| failure.message.split(' ').filter(is_stable));
        self.kind == other.kind
            && (matches!(self.kind, FailureKind::WrongAnswer | FailureKind::Race) || own.eq(others))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let kind = match self.kind {
            FailureKind::Build => "does not build",
            FailureKind::Remark => "unexpected remark",
            FailureKind::WrongAnswer => "wrong answer",
            FailureKind::Race => "data race",
            FailureKind::Crash => "crash",
            FailureKind::Timeout => "timeout",
        };
        write!(out, "{kind} ({})", self.message)
    }
}
