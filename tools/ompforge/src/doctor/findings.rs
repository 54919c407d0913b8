//! What the doctor has found out about one subject.

use std::fmt::Display;
use std::path::Path;

#[derive(Default)]
pub struct Findings {
    lines: Vec<(&'static str, String)>,
    has_problem: bool,
}

impl Findings {
    pub fn good(&mut self, text: impl Display) {
        self.lines.push(("ok", text.to_string()));
    }

    /// A limit that does not stop every program.
    pub fn note(&mut self, text: impl Display) {
        self.lines.push(("note", text.to_string()));
    }

    pub fn problem(&mut self, text: impl Display) {
        self.lines.push(("problem", text.to_string()));
        self.has_problem = true;
    }

    pub fn need(&mut self, what: &str, file: &Path, remedy: &str) {
        match file.exists() {
            true => self.good(format!("{what}: {}", file.display())),
            false => self.problem(format!("{what} is missing: there is no {}\n{remedy}", file.display())),
        }
    }

    pub fn is_sound(&self) -> bool {
        !self.has_problem
    }

    pub fn text(&self, subject: &str) -> String {
        let line =
            |(kind, text): &(_, String)| format!("  {kind:9}{}\n", text.replace('\n', "\n           "));
        format!("{subject}\n{}\n", self.lines.iter().map(line).collect::<String>())
    }
}
