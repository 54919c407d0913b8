//! Simplifies a failing program for as long as it fails in the same way. Every step keeps it legal.

use std::path::Path;

use anyhow::Result;

use crate::compiler::Compiler;
use crate::failure::Failure;
use crate::feature::Feature;
use crate::program::{Function, Home, Node, Note, Program};

/// Clauses that change nothing in a program that does not say that it relies on them.
const TUNING: [&str; 11] = [
    "num_teams",
    "thread_limit",
    "num_threads",
    "schedule",
    "dist_schedule",
    "grainsize",
    "num_tasks",
    "priority",
    "final",
    "mergeable",
    "untied",
];

/// Returns nothing for a program that passes.
pub fn shrink(
    mut program: Program,
    compiler: &Compiler,
    folder: &Path,
    seconds: u32,
) -> Result<Option<(Program, Failure)>> {
    let Some(mut failure) = compiler.failure_of(&program, folder, seconds)? else { return Ok(None) };
    eprintln!("shrinking seed {}: {failure}", program.seed);
    for step in [without_statement, without_definition, simplified, without_definition] {
        let mut index = 0;
        while let Some(smaller) = step(&program, index) {
            match compiler.failure_of(&smaller, folder, seconds)?.filter(|new| new.resembles(&failure)) {
                Some(new) => (program, failure) = (smaller, new),
                None => index += 1,
            }
        }
    }
    Ok(Some((program, failure)))
}

/// Applies `edit` to the `index`th node that it changes, counting outer nodes before inner ones.
/// `edit` gives all the replacements that it has for a node.
fn edited(program: &Program, mut index: usize, edit: impl Fn(&Node) -> Vec<Node>) -> Option<Program> {
    fn visit(nodes: &mut [Node], to_skip: &mut usize, edit: &impl Fn(&Node) -> Vec<Node>) -> bool {
        nodes.iter_mut().any(|node| {
            let mut replacements = edit(node);
            if *to_skip < replacements.len() {
                *node = replacements.swap_remove(*to_skip);
                return true;
            }
            *to_skip -= replacements.len();
            node.children_mut().is_some_and(|inner| visit(inner, to_skip, edit))
        })
    }
    let mut smaller = program.clone();
    visit(&mut smaller.body, &mut index, &edit).then_some(smaller)
}

fn without_statement(program: &Program, index: usize) -> Option<Program> {
    edited(program, index, |node| match node {
        Node::Optional(inner) if !inner.is_empty() => vec![Node::Optional(Vec::new())],
        _ => Vec::new(),
    })
}

fn defined_name(node: &Node) -> Option<&str> {
    match node {
        Node::Definition(name, _) | Node::Global(name, ..) => Some(name),
        Node::Function(function) => Some(&function.name),
        _ => None,
    }
}

fn mentions(text: &str, name: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric() && !"_$@".contains(c)).any(|word| word == name)
}

/// Whether anything needs `name` but its own definitions, and clauses, which can go with it.
fn uses(node: &Node, name: &str) -> bool {
    let text = match node {
        _ if defined_name(node) == Some(name) => return false,
        Node::Line(text) | Node::Definition(_, text) | Node::OffloadOnly(text) => text,
        Node::Block(header, _) | Node::Conditional(header, _) => header,
        // Without its clause this directive would not compile.
        Node::Directive(directive, clauses) if directive == "target update" => &clauses[0],
        _ => "",
    };
    mentions(text, name) || node.children().iter().any(|inner| uses(inner, name))
}

fn erase(nodes: &mut Vec<Node>, name: &str) {
    nodes.retain(|node| defined_name(node) != Some(name));
    for node in nodes {
        if let Node::Directive(_, clauses) = node {
            clauses.retain(|clause| !mentions(clause, name));
        }
        node.children_mut().into_iter().for_each(|inner| erase(inner, name));
    }
}

fn unused_names(program: &Program) -> Vec<String> {
    let mut names: Vec<_> = program.nodes().filter_map(defined_name).map(String::from).collect();
    names.sort();
    names.dedup();
    names.retain(|name| !program.body.iter().any(|node| uses(node, name)));
    names
}

/// Tries all unused variables and functions at once, then each.
fn without_definition(program: &Program, index: usize) -> Option<Program> {
    let mut smaller = program.clone();
    erase(&mut smaller.body, unused_names(program).get(index.saturating_sub(1))?);
    while let Some(name) = unused_names(&smaller).pop().filter(|_| index == 0) {
        erase(&mut smaller.body, &name);
    }
    Some(smaller)
}

/// Drops a setting, a clause, a condition, or what hides a function from its caller.
fn simplified(program: &Program, index: usize) -> Option<Program> {
    let is_free = |clause: &'static str| !program.has(Note::ReliesOn(clause));
    let mut builds = Vec::new();
    for (at, _) in program.environment.iter().enumerate().filter(|(_, setting)| is_free(setting.clause)) {
        builds.push(program.clone());
        builds.last_mut()?.environment.remove(at);
    }
    let mut without_fallback = program.clone();
    builds.extend(without_fallback.features.remove(&Feature::HostFallback).then_some(without_fallback));
    if index < builds.len() {
        return Some(builds.swap_remove(index));
    }
    let is_tuning =
        |clause: &str| TUNING.into_iter().any(|name| clause.split('(').next() == Some(name) && is_free(name));
    edited(program, index - builds.len(), |node| match node {
        Node::Directive(name, clauses) => (0..clauses.len())
            .filter(|&at| is_tuning(&clauses[at]))
            .map(|at| Node::Directive(name.clone(), [&clauses[..at], &clauses[at + 1..]].concat()))
            .collect(),
        Node::Conditional(_, body) => vec![Node::Block(String::new(), body.clone())],
        Node::Function(function)
            if !matches!(function.home, Home::Static | Home::Host | Home::HostInOtherFile) =>
        {
            vec![Node::Function(Function { home: Home::Static, ..function.clone() })]
        }
        _ => Vec::new(),
    })
}
