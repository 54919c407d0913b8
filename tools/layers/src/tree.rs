//! A crate's modules, read by following its `mod` items.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use syn::{Expr, ExprLit, Item, ItemMod, Lit, Meta};

use crate::paths::{self, Contents};

/// The names from the crate's root down. The root has none.
pub type ModulePath = Vec<String>;

pub struct Module {
    /// Relative to the workspace's root.
    pub file: PathBuf,
    pub contents: Contents,
}

pub struct Tree {
    workspace: PathBuf,
    pub modules: BTreeMap<ModulePath, Module>,
}

pub fn display(module: &[String]) -> String {
    if module.is_empty() { "crate".into() } else { module.join("::") }
}

impl Tree {
    pub fn read(workspace: &Path, root_file: &Path) -> Result<Tree> {
        let mut tree = Tree { workspace: workspace.into(), modules: BTreeMap::new() };
        let file = root_file.strip_prefix(workspace).unwrap_or(root_file);
        tree.read_file(&[], file, &file.with_file_name(""))?;
        Ok(tree)
    }

    /// The files of the module's children lie in `folder`.
    fn read_file(&mut self, module: &[String], file: &Path, folder: &Path) -> Result<()> {
        let text = fs::read_to_string(self.workspace.join(file))
            .with_context(|| format!("cannot read {}", file.display()))?;
        let syntax = syn::parse_file(&text)
            .map_err(|error| anyhow!("{}:{}: {error}", file.display(), error.span().start().line))?;
        self.read_items(module, &syntax.items, file, folder)
    }

    fn read_items(&mut self, module: &[String], items: &[Item], file: &Path, folder: &Path) -> Result<()> {
        self.modules.insert(module.into(), Module { file: file.into(), contents: Contents::of(items) });
        for item in items {
            let Item::Mod(declaration) = item else { continue };
            if is_for_tests(declaration) {
                continue;
            }
            let name = paths::name(&declaration.ident);
            let child_folder = folder.join(&name);
            let child = [module, &[name]].concat();
            if let Some((_, items)) = &declaration.content {
                self.read_items(&child, items, file, &child_folder)?;
            } else if let Some(path) = path_attribute(declaration) {
                let child_file = file.with_file_name("").join(path);
                self.read_file(&child, &child_file, &child_file.with_file_name(""))?;
            } else {
                let (inside, beside) = (child_folder.join("mod.rs"), child_folder.with_extension("rs"));
                let child_file = if self.workspace.join(&inside).exists() { inside } else { beside };
                self.read_file(&child, &child_file, &child_folder)?;
            }
        }
        Ok(())
    }
}

fn is_for_tests(declaration: &ItemMod) -> bool {
    declaration.attrs.iter().any(|attribute| match &attribute.meta {
        Meta::List(list) => list.path.is_ident("cfg") && list.tokens.to_string() == "test",
        _ => false,
    })
}

fn path_attribute(declaration: &ItemMod) -> Option<String> {
    let attribute = declaration.attrs.iter().find(|attribute| attribute.path().is_ident("path"))?;
    match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(path), .. }) => Some(path.value()),
        _ => None,
    }
}
