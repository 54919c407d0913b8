//! Resolves written paths to the modules that they lead to.

use crate::paths::WrittenPath;
use crate::tree::{ModulePath, Tree, display};
use crate::violation::Place;

pub struct Import {
    pub from: ModulePath,
    pub to: ModulePath,
    pub place: Place,
    written: String,
}

impl Import {
    pub fn describe(&self) -> String {
        format!("`{}` uses `{}` of `{}`", display(&self.from), self.written, display(&self.to))
    }
}

/// What a name stands for.
#[derive(Clone)]
enum Meaning {
    Module(ModulePath),
    ItemOf(ModulePath),
    OtherCrate,
}

pub fn all(tree: &Tree) -> Vec<Import> {
    let mut imports = Vec::new();
    for (from, module) in &tree.modules {
        let uses = module.contents.uses.iter().map(|each| (&each.path, true, each.is_reexport));
        let in_code = module.contents.in_code.iter().map(|path| (path, false, false));
        for (path, is_use, is_reexport) in uses.chain(in_code) {
            let mut targets = targets(tree, from, path, is_use);
            targets.retain(|to| to != from && !(is_reexport && to.starts_with(from)));
            imports.extend(targets.into_iter().map(|to| Import {
                from: from.clone(),
                to,
                place: Place { file: module.file.clone(), line: path.line },
                written: path.segments.join("::"),
            }));
        }
    }
    imports
}

/// The module that defines the item, and any that the path goes through, other than `from`'s ancestors.
fn targets(tree: &Tree, from: &ModulePath, path: &WrittenPath, is_use: bool) -> Vec<ModulePath> {
    let mut resolver = Resolver { tree, pending: Vec::new() };
    let mut targets = Vec::new();
    for meaning in resolver.path(from, &path.segments) {
        match meaning {
            Meaning::ItemOf(module) => targets.push(module),
            // In code, a word that ends a path is a variable, whatever module has that name.
            Meaning::Module(module) if is_use && !from.starts_with(&module) => targets.push(module),
            _ => {}
        }
    }
    for length in (1..path.segments.len()).rev() {
        if let Some(module) = module_among(&resolver.path(from, &path.segments[..length])) {
            targets.extend((!from.starts_with(module)).then(|| module.clone()));
            break;
        }
    }
    targets.dedup();
    targets
}

fn module_among(meanings: &[Meaning]) -> Option<&ModulePath> {
    meanings.iter().find_map(|meaning| match meaning {
        Meaning::Module(module) => Some(module),
        _ => None,
    })
}

struct Resolver<'a> {
    tree: &'a Tree,
    /// The look-ups under way. A glob, or `use plan::plan`, leads back to one of them.
    pending: Vec<(ModulePath, String)>,
}

impl Resolver<'_> {
    /// A module and a function can share a name, so a path can have several meanings.
    fn path(&mut self, from: &ModulePath, segments: &[String]) -> Vec<Meaning> {
        let mut meanings = vec![Meaning::Module(from.clone())];
        for (position, segment) in segments.iter().enumerate() {
            let Some(module) = module_among(&meanings).cloned() else { break };
            meanings = match segment.as_str() {
                "crate" => vec![Meaning::Module(Vec::new())],
                "self" => vec![Meaning::Module(module.clone())],
                "super" => vec![Meaning::Module(module[..module.len().saturating_sub(1)].into())],
                name => self.name(&module, name),
            };
            if meanings.is_empty() {
                // A macro or an `extern` block may define what a module seems to lack.
                return vec![if position == 0 { Meaning::OtherCrate } else { Meaning::ItemOf(module) }];
            }
        }
        meanings
    }

    fn name(&mut self, module: &ModulePath, name: &str) -> Vec<Meaning> {
        let look_up = (module.clone(), name.to_string());
        if self.pending.contains(&look_up) {
            return self.defined(module, name);
        }
        self.pending.push(look_up);
        let mut meanings = self.defined(module, name);
        meanings.extend(self.through_uses(module, name));
        if meanings.iter().all(|meaning| matches!(meaning, Meaning::Module(_))) {
            meanings.extend(self.through_globs(module, name));
        }
        self.pending.pop();
        meanings
    }

    fn defined(&self, module: &ModulePath, name: &str) -> Vec<Meaning> {
        let child = [&module[..], &[name.into()]].concat();
        let mut meanings = Vec::new();
        if self.tree.modules.contains_key(&child) {
            meanings.push(Meaning::Module(child));
        }
        if self.tree.modules[module].contents.defined.iter().any(|defined| defined == name) {
            meanings.push(Meaning::ItemOf(module.clone()));
        }
        meanings
    }

    fn through_uses(&mut self, module: &ModulePath, name: &str) -> Vec<Meaning> {
        let uses = self.tree.modules[module].contents.uses.iter();
        let bindings = uses.filter(|each| each.binds.as_deref() == Some(name));
        bindings.flat_map(|binding| self.path(module, &binding.path.segments)).collect()
    }

    fn through_globs(&mut self, module: &ModulePath, name: &str) -> Vec<Meaning> {
        let mut meanings = Vec::new();
        for glob in self.tree.modules[module].contents.uses.iter().filter(|each| each.binds.is_none()) {
            if let Some(source) = module_among(&self.path(module, &glob.path.segments)) {
                meanings.extend(self.name(source, name));
            }
        }
        meanings
    }
}
