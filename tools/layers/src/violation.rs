//! A broken rule, and where to look.

use std::fmt;
use std::path::PathBuf;

#[derive(Clone)]
pub struct Place {
    /// Relative to the workspace's root.
    pub file: PathBuf,
    pub line: usize,
}

pub struct Violation {
    place: Place,
    message: String,
    notes: Vec<(Place, String)>,
}

impl Violation {
    pub fn at(place: &Place, message: String) -> Violation {
        Violation { place: place.clone(), message, notes: Vec::new() }
    }

    pub fn with_notes(self, notes: Vec<(Place, String)>) -> Violation {
        Violation { notes, ..self }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file.display(), self.line)
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: error: {}", self.place, self.message)?;
        self.notes.iter().try_for_each(|(place, note)| write!(out, "\n  {place}: {note}"))
    }
}
