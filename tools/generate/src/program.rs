//! A generated program as a tree of lines.

use std::collections::BTreeSet;

use crate::feature::Feature;

/// In any text, `$` stands for a prefix that keeps programs and their two versions apart. `@` starts a
/// name that only the serial version prefixes.
#[derive(Clone, Debug)]
pub enum Node {
    Line(String),
    /// A line that does nothing but give the named variable a value.
    Definition(String, String),
    /// A check or a call of the runtime, which the serial version leaves out.
    OffloadOnly(String),
    /// An OpenMP directive and its clauses.
    Directive(String, Vec<String>),
    /// A header such as `for (…)`, and a body in braces.
    Block(String, Vec<Node>),
    /// A block that stays legal without its header.
    Conditional(String, Vec<Node>),
    /// Printed ahead of its caller.
    Function(Function),
    /// A `declare target` variable: its name, declaration and initial value.
    Global(String, String, String),
    Note(Note),
    /// Nodes without which the program stays legal.
    Optional(Vec<Node>),
}

#[derive(Clone, Debug)]
pub struct Function {
    pub home: Home,
    pub name: String,
    pub signature: String,
    pub body: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Home {
    Static,
    NoInline,
    Weak,
    /// In the file that its caller is not in.
    OtherFile,
    /// These run on the host only, and may launch kernels.
    Host,
    HostInOtherFile,
}

/// What the code beside it needs or allows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Note {
    /// The right answer depends on this clause, or on the variable that stands in for it.
    ReliesOn(&'static str),
    /// The plugin may leave the kernel alone, with this remark.
    MayBeRefused(&'static str),
    /// NVIDIA's linker would give each file a runtime of its own.
    NeedsOneRuntime,
}

/// A variable of the environment, and the clause that it stands in for.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub variable: &'static str,
    pub clause: &'static str,
    pub value: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Language {
    C,
    Fortran,
}

impl Language {
    pub fn extension(self) -> &'static str {
        if self == Language::C { "c" } else { "f90" }
    }
}

#[derive(Clone, Debug)]
pub struct Program {
    pub language: Language,
    pub seed: u64,
    /// Each node launches kernels of its own, and holds the functions that they call.
    pub body: Vec<Node>,
    /// The length of `out`, the array that holds every result.
    pub words: u64,
    pub environment: Vec<Setting>,
    pub features: BTreeSet<Feature>,
}

impl Node {
    pub fn children(&self) -> &[Node] {
        match self {
            Node::Block(_, inner) | Node::Conditional(_, inner) | Node::Optional(inner) => inner,
            Node::Function(function) => &function.body,
            _ => &[],
        }
    }

    pub fn children_mut(&mut self) -> Option<&mut Vec<Node>> {
        match self {
            Node::Block(_, inner) | Node::Conditional(_, inner) | Node::Optional(inner) => Some(inner),
            Node::Function(function) => Some(&mut function.body),
            _ => None,
        }
    }

    /// This node, then everything inside it.
    pub fn walk(&self) -> Vec<&Node> {
        std::iter::once(self).chain(self.children().iter().flat_map(Node::walk)).collect()
    }

    pub fn is_kernel(&self) -> bool {
        matches!(self, Node::Directive(name, _) if name.starts_with("target") && !name.ends_with("update") && !name.ends_with("data"))
    }
}

impl Program {
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.body.iter().flat_map(Node::walk)
    }

    pub fn has(&self, note: Note) -> bool {
        self.nodes().any(|node| matches!(node, Node::Note(other) if *other == note))
    }

    fn functions(&self) -> impl Iterator<Item = &Function> {
        self.nodes()
            .filter_map(|node| if let Node::Function(function) = node { Some(function) } else { None })
    }

    pub fn has_second_file(&self) -> bool {
        self.functions().any(|function| matches!(function.home, Home::OtherFile | Home::HostInOtherFile))
    }

    /// The names that no other program in its binary may define.
    pub fn bare_names(&self) -> BTreeSet<&str> {
        self.functions().filter_map(|function| function.name.strip_prefix('@')).collect()
    }

    /// It sets the environment, tests a process's first launch, or queues best on a device that no other thread has used.
    pub fn needs_own_process(&self) -> bool {
        !self.environment.is_empty()
            || self.features.contains(&Feature::TimeSteps)
            || self.nodes().any(|node| matches!(node, Node::Global(..)))
    }
}
