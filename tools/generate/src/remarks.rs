//! Holds the plugin's remarks against what each program allows.

use std::collections::{BTreeMap, BTreeSet};

use crate::failure::{Failure, FailureKind};
use crate::source::Source;

pub const REWRITTEN: &str = "OF100";
/// An internal fault, and a race that no generated program has.
const NEVER_PERMITTED: [&str; 2] = ["OF210", "OF402"];
/// The one remark among OF2xx that a rewritten kernel gets.
const KEEPS_RUNTIME: &str = "OF209";

/// The driver may repeat a step, so equal remarks count once.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Remark {
    pub id: String,
    line: Option<usize>,
    text: String,
}

impl Remark {
    /// Reads a line of the compiler's output about the source file `name`.
    pub fn parse(message: &str, name: &str) -> Option<Remark> {
        let is_id = |word: &&str| word.strip_prefix("OF").is_some_and(|number| number.parse::<u16>().is_ok());
        let id = message.split(['[', ']']).find(is_id)?;
        let place = message.split_once(&format!("{name}:")).map(|(_, place)| place);
        let line = place.and_then(|place| place.split(':').next()?.parse().ok());
        Some(Remark { id: id.into(), line, text: place.unwrap_or(message).into() })
    }

    fn is_objection(&self) -> bool {
        NEVER_PERMITTED.contains(&&*self.id) || (self.id.starts_with("OF2") && self.id != KEEPS_RUNTIME)
    }

    fn failure(&self) -> Failure {
        Failure { kind: FailureKind::Remark, message: self.text.clone() }
    }
}

/// The failure of each program whose kernels fared otherwise than it allows. An objection whose line
/// belongs to no program is the error.
pub fn judge(source: &Source, remarks: &BTreeSet<Remark>) -> Result<BTreeMap<u64, Failure>, Failure> {
    let owner = |remark: &Remark| source.owner(remark.line?);
    if let Some(stray) = remarks.iter().find(|remark| remark.is_objection() && owner(remark).is_none()) {
        return Err(stray.failure());
    }
    let mut failures = BTreeMap::new();
    for (index, launches) in source.launches.iter().enumerate() {
        let own = || remarks.iter().filter(|remark| owner(remark) == Some(index));
        let objections = || own().filter(|remark| remark.is_objection());
        let rewritten = own().filter(|remark| remark.id == REWRITTEN).count();
        if let Some(remark) = objections().find(|remark| !launches.permitted_refusals.contains(&*remark.id)) {
            failures.insert(launches.seed, remark.failure());
        } else if rewritten + objections().count() < launches.kernels {
            let message = "a kernel was neither rewritten nor refused".into();
            failures.insert(launches.seed, Failure { kind: FailureKind::Remark, message });
        }
    }
    Ok(failures)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::{Language, Node, Note, Program};

    /// Judges a remark on a kernel that may be refused with OF200.
    fn passes(id: &str) -> bool {
        let kernel =
            vec![Node::Note(Note::MayBeRefused("OF200")), Node::Directive("target".into(), Vec::new())];
        let body = vec![Node::Optional(kernel)];
        let source = Source::of(&[Program {
            language: Language::C,
            seed: 0,
            body,
            words: 0,
            environment: Vec::new(),
            features: [].into(),
        }]);
        let line = source.text().lines().position(|line| line.ends_with("omp target")).unwrap() + 1;
        let remark = Remark::parse(&format!("./a.c:{line}:1: remark: words [{id}] [-Rpass=ompforge]"), "a.c");
        judge(&source, &remark.into_iter().collect()).unwrap().is_empty()
    }

    #[test]
    fn only_the_named_refusal_is_permitted() {
        assert!(passes("OF100") && passes("OF200"));
        assert!(!passes("OF201") && !passes("OF209") && !passes("OF210"));
    }
}
