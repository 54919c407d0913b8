//! Reads the remarks out of the manual's pages, which are built into the command.
//!
//! A remark is a table's row that starts with its id. Its example is the section whose heading names the id.

use std::collections::BTreeMap;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

const TABLES: [&str; 3] = [
    include_str!("../../../../docs/remarks.md"),
    include_str!("../../../../docs/lds.md"),
    include_str!("../../../../docs/diagnosing.md"),
];
const EXAMPLES: &str = include_str!("../../../../docs/remark-examples.md");

#[derive(Default)]
pub struct Entry {
    /// Each with its column's name.
    pub cells: Vec<(String, String)>,
    /// Plain text, in which code is indented.
    pub example: String,
}

impl Entry {
    /// The first sentence that says what the remark is about.
    pub fn summary(&self) -> &str {
        let mut cells = self.cells.iter().rev().filter(|(column, _)| column != "Remedy");
        cells.next().and_then(|(_, text)| text.split(". ").next()).unwrap_or_default().trim_end_matches('.')
    }
}

pub fn is_id(word: &str) -> bool {
    word.strip_prefix("OF")
        .is_some_and(|digits| digits.len() == 3 && digits.bytes().all(|it| it.is_ascii_digit()))
}

pub fn entries() -> BTreeMap<String, Entry> {
    let mut entries: BTreeMap<String, Entry> = BTreeMap::new();
    for row in TABLES.into_iter().flat_map(rows) {
        if let [(_, id), cells @ ..] = &row[..]
            && is_id(id)
        {
            entries.entry(id.clone()).or_default().cells = cells.into();
        }
    }
    for (heading, text) in sections(EXAMPLES) {
        for id in heading.split(", ").filter(|word| is_id(word)) {
            entries.entry(id.into()).or_default().example.clone_from(&text);
        }
    }
    entries
}

/// The plain text up to an element's end.
fn text_until(end: TagEnd, events: &mut Parser) -> String {
    let plain = |event| match event {
        Event::Text(text) => text.to_string(),
        Event::Code(code) => format!("`{code}`"),
        Event::SoftBreak => "\n".into(),
        _ => String::new(),
    };
    events.take_while(|event| *event != Event::End(end)).map(plain).collect()
}

fn rows(page: &str) -> Vec<Vec<(String, String)>> {
    let (mut rows, mut columns, mut cells) = (Vec::new(), Vec::new(), Vec::new());
    let mut events = Parser::new_ext(page, Options::ENABLE_TABLES);
    while let Some(event) = events.next() {
        match event {
            Event::Start(Tag::TableCell) => cells.push(text_until(TagEnd::TableCell, &mut events)),
            Event::End(TagEnd::TableHead) => columns = std::mem::take(&mut cells),
            Event::End(TagEnd::TableRow) => rows.push(columns.iter().cloned().zip(cells.drain(..)).collect()),
            _ => {}
        }
    }
    rows
}

/// Headings, each with the text below it.
fn sections(page: &str) -> Vec<(String, String)> {
    let (mut sections, mut events) = (Vec::<(String, String)>::new(), Parser::new(page));
    while let Some(event) = events.next() {
        let Event::Start(tag) = event else { continue };
        let text = text_until(tag.to_end(), &mut events);
        let indent = if matches!(tag, Tag::CodeBlock(_)) { "    " } else { "" };
        match (tag, sections.last_mut()) {
            (Tag::Heading { .. }, _) => sections.push((text, String::new())),
            (_, Some((_, body))) => {
                body.push('\n');
                body.extend(text.lines().map(|line| format!("{indent}{line}\n")));
            }
            (_, None) => {}
        }
    }
    sections
}
