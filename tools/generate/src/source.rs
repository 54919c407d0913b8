//! Prints programs as one C text, each with OpenMP and as its serial version.
//!
//! Compiled with `SECOND_FILE` defined, the same text is the programs' second translation unit.

use std::collections::BTreeSet;

use crate::fortran_text;
use crate::program::{Function, Home, Language, Node, Note, Program};

const MAIN_FILE: usize = 0;
const SECOND_FILE: usize = 1;
/// Each part of the prelude, and the words by which a text shows that it needs it.
const HELPERS: [(&str, &[&str]); 4] = [
    (include_str!("prelude/combiners.h"), &["better", "blend", "longer", "Best", "Colour", "Tally"]),
    (include_str!("prelude/mappers.h"), &["View"]),
    (include_str!("prelude/vendors.h"), &["LOCK", "BY_VENDOR"]),
    (include_str!("prelude/environment.h"), &["require_setting"]),
];
/// How the routines start that the prelude has a serial version of.
const SERIAL_ROUTINES: [&str; 3] = ["get_", "alloc", "free"];

/// Kernels that one node of a program's body launches.
pub struct Launches {
    pub seed: u64,
    pub kernels: usize,
    pub permitted_refusals: BTreeSet<&'static str>,
}

#[derive(Clone)]
struct Line {
    text: String,
    /// An index into `Source::launches`.
    owner: Option<usize>,
}

pub struct Source {
    lines: Vec<Line>,
    pub launches: Vec<Launches>,
}

impl Source {
    /// `main` runs the programs that its arguments name, or else the first.
    pub fn of(programs: &[Program]) -> Source {
        if programs.iter().any(|program| program.language == Language::Fortran) {
            let lines = fortran_text::lines(programs).into_iter().map(|(text, owner)| Line { text, owner });
            let nodes =
                programs.iter().flat_map(|program| program.body.iter().map(|node| (node, program.seed)));
            return Source {
                lines: lines.collect(),
                launches: nodes.map(|(node, seed)| launches_of(node, seed)).collect(),
            };
        }
        let mut printer = Printer::default();
        let mut cases = String::new();
        for program in programs {
            printer.program(program, Version::Offload);
            printer.program(program, Version::Serial);
            let Program { seed, words, environment, .. } = program;
            cases += &format!("  case {seed}u:\n");
            for setting in environment {
                cases +=
                    &format!("    require_setting(\"{}\", \"{}\", argv);\n", setting.variable, setting.value);
            }
            cases += &format!("    return compare(offload{seed}, serial{seed}, {words});\n");
        }
        let Printer { declarations, files: [main, second], host, launches, .. } = printer;
        let first = programs.first().map_or(0, |program| program.seed);
        let harness =
            include_str!("prelude/harness.h").replace("CASES\n", &cases).replace("FIRST", &first.to_string());
        let mut body = [main, host.main, unowned(&harness)].concat();
        if !second.is_empty() || !host.second.is_empty() {
            let switch =
                "\n// Compile this text once more with -DSECOND_FILE, and link the two.\n#ifdef SECOND_FILE";
            body =
                [unowned(switch), on_device(second), host.second, unowned("#else"), body, unowned("#endif")]
                    .concat();
        }
        let mentions = |word: &&str| body.iter().any(|line| line.text.contains(word));
        let helpers = HELPERS.iter().filter(|(_, words)| words.iter().any(mentions));
        let prelude =
            helpers.fold(include_str!("prelude/common.h").to_string(), |all, (text, _)| all + "\n" + text);
        Source {
            lines: [unowned(&prelude), on_device(declarations), host.declarations, body].concat(),
            launches,
        }
    }

    pub fn text(&self) -> String {
        self.lines.iter().flat_map(|line| [&line.text, "\n"]).collect()
    }

    pub fn line(&self, number: usize) -> Option<&str> {
        Some(self.lines.get(number.checked_sub(1)?)?.text.trim())
    }

    /// Which of `launches` a line belongs to.
    pub fn owner(&self, number: usize) -> Option<usize> {
        self.lines.get(number.checked_sub(1)?)?.owner
    }
}

fn unowned(text: &str) -> Vec<Line> {
    text.lines().map(|text| Line { text: text.into(), owner: None }).collect()
}

fn on_device(lines: Vec<Line>) -> Vec<Line> {
    if lines.is_empty() {
        return lines;
    }
    [unowned("\n#pragma omp begin declare target"), lines, unowned("#pragma omp end declare target")].concat()
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Version {
    #[default]
    Offload,
    Serial,
}

/// They stand outside `declare target`.
#[derive(Default)]
struct HostFunctions {
    declarations: Vec<Line>,
    main: Vec<Line>,
    second: Vec<Line>,
}

#[derive(Default)]
struct Printer {
    version: Version,
    prefix: String,
    owner: Option<usize>,
    /// What both files must know.
    declarations: Vec<Line>,
    /// The current program's functions and variables in the main file.
    definitions: Vec<Line>,
    files: [Vec<Line>; 2],
    host: HostFunctions,
    launches: Vec<Launches>,
}

impl Printer {
    fn program(&mut self, program: &Program, version: Version) {
        let is_offload = version == Version::Offload;
        self.version = version;
        self.prefix = format!("{}{}", if is_offload { "offload" } else { "serial" }, program.seed);
        let mut entry = vec![self.line(0, ""), self.line(0, "static void $(u64 *out, long size, int z) {")];
        for node in &program.body {
            if is_offload {
                self.owner = Some(self.launches.len());
                self.launches.push(launches_of(node, program.seed));
            }
            entry.extend(self.node(node, 1, MAIN_FILE));
        }
        self.owner = None;
        entry.push(self.line(0, "}"));
        let definitions = std::mem::take(&mut self.definitions);
        self.files[MAIN_FILE].extend(match is_offload {
            true => [on_device(definitions), entry].concat(),
            // Unoptimized code compiles sooner and is the more independent oracle.
            false => {
                let (off, on) =
                    (unowned("\n#pragma clang optimize off"), unowned("#pragma clang optimize on"));
                [off, definitions, entry, on].concat()
            }
        });
    }

    fn line(&self, depth: usize, text: &str) -> Line {
        let text = match self.version {
            Version::Offload => text.replace('@', ""),
            Version::Serial => SERIAL_ROUTINES.iter().fold(text.replace('@', "$_"), |text, routine| {
                text.replace(&format!("omp_{routine}"), &format!("serial_{routine}"))
            }),
        };
        Line { text: "  ".repeat(depth) + &text.replace('$', &self.prefix), owner: self.owner }
    }

    fn block(&mut self, header: &str, body: &[Node], depth: usize, file: usize) -> Vec<Line> {
        let mut lines = vec![self.line(depth, format!("{header} {{").trim_start())];
        lines.extend(body.iter().flat_map(|node| self.node(node, depth + 1, file)));
        lines.push(self.line(depth, "}"));
        lines
    }

    fn node(&mut self, node: &Node, depth: usize, file: usize) -> Vec<Line> {
        let text = match node {
            Node::OffloadOnly(_) | Node::Directive(..) | Node::Note(_) if self.version == Version::Serial => {
                return Vec::new();
            }
            Node::Line(text) | Node::Definition(_, text) | Node::OffloadOnly(text) => text.clone(),
            Node::Directive(name, clauses) => {
                clauses.iter().fold(format!("#pragma omp {name}"), |line, clause| line + " " + clause)
            }
            Node::Note(Note::ReliesOn(clause)) => format!("// Relies on {clause}."),
            Node::Note(Note::MayBeRefused(id)) => format!("// The plugin may answer {id}."),
            Node::Note(Note::NeedsOneRuntime) => "// For NVIDIA, needs -foffload-lto.".into(),
            Node::Block(header, body) | Node::Conditional(header, body) => {
                return self.block(header, body, depth, file);
            }
            Node::Optional(nodes) => {
                return nodes.iter().flat_map(|node| self.node(node, depth, file)).collect();
            }
            Node::Function(function) => {
                self.function(function, file);
                return Vec::new();
            }
            Node::Global(_, declaration, value) => {
                if self.version == Version::Offload {
                    self.declarations.push(self.line(0, &format!("extern {declaration};")));
                }
                self.definitions.push(self.line(0, &format!("{declaration} = {value};")));
                return Vec::new();
            }
        };
        vec![self.line(depth, &text)]
    }

    fn function(&mut self, Function { home, signature, body, .. }: &Function, callers_file: usize) {
        let (kind, file) = match home {
            _ if self.version == Version::Serial => ("static", MAIN_FILE),
            Home::Static => ("static", callers_file),
            Home::Host => ("__attribute__((noinline))", MAIN_FILE),
            Home::HostInOtherFile => ("extern", SECOND_FILE),
            Home::NoInline => ("__attribute__((noinline)) static", callers_file),
            Home::Weak => ("__attribute__((weak))", callers_file),
            // Hidden, or the host's libraries would call a function named `stat` in place of their own.
            Home::OtherFile => ("__attribute__((visibility(\"hidden\")))", SECOND_FILE - callers_file),
        };
        let header = format!("{kind} {signature}");
        if self.version == Version::Offload && matches!(home, Home::Host | Home::HostInOtherFile) {
            self.host.declarations.push(self.line(0, &format!("{header};")));
            let lines = self.block(&header, body, 0, file);
            return if file == MAIN_FILE { &mut self.host.main } else { &mut self.host.second }.extend(lines);
        }
        if file != callers_file {
            self.declarations.push(self.line(0, &format!("{header};")));
        }
        let lines = self.block(&header, body, 0, file);
        if file == MAIN_FILE { &mut self.definitions } else { &mut self.files[SECOND_FILE] }.extend(lines);
    }
}

fn launches_of(node: &Node, seed: u64) -> Launches {
    let nodes = node.walk();
    let refusal = |node: &&Node| if let Node::Note(Note::MayBeRefused(id)) = node { Some(*id) } else { None };
    Launches {
        seed,
        kernels: nodes.iter().filter(|node| node.is_kernel()).count(),
        permitted_refusals: nodes.iter().filter_map(refusal).collect(),
    }
}
