//! The paths that one module's items spell out, and the names that they define.

use proc_macro2::{Spacing, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::visit::{self, Visit};
use syn::{Ident, Item, UseTree};

pub struct WrittenPath {
    pub segments: Vec<String>,
    pub line: usize,
}

/// One leaf of a `use` tree.
pub struct Use {
    pub path: WrittenPath,
    /// `None` for a glob.
    pub binds: Option<String>,
    pub is_reexport: bool,
}

#[derive(Default)]
pub struct Contents {
    pub defined: Vec<String>,
    /// Those inside functions count as the module's.
    pub uses: Vec<Use>,
    pub in_code: Vec<WrittenPath>,
}

impl Contents {
    /// Leaves child modules out.
    pub fn of(items: &[Item]) -> Contents {
        let defined = items.iter().filter_map(defined_name).map(name).collect();
        let mut contents = Contents { defined, ..Contents::default() };
        items.iter().filter(|item| !matches!(item, Item::Mod(_))).for_each(|item| contents.visit_item(item));
        contents
    }

    fn read_use(&mut self, tree: &UseTree, prefix: &[&Ident], is_reexport: bool) {
        let (last, alias, span) = match tree {
            UseTree::Path(path) => {
                return self.read_use(&path.tree, &[prefix, &[&path.ident]].concat(), is_reexport);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.read_use(tree, prefix, is_reexport));
            }
            UseTree::Name(leaf) => (Some(&leaf.ident), None, leaf.ident.span()),
            UseTree::Rename(leaf) => (Some(&leaf.ident), Some(&leaf.rename), leaf.ident.span()),
            UseTree::Glob(glob) => (None, None, glob.star_token.span),
        };
        let segments: Vec<_> =
            prefix.iter().copied().chain(last.filter(|&it| it != "self")).map(name).collect();
        let binds = last.and_then(|_| alias.map(name).or(segments.last().cloned()));
        self.uses.push(Use { path: WrittenPath { segments, line: span.start().line }, binds, is_reexport });
    }

    fn add_path<'a>(&mut self, segments: impl IntoIterator<Item = &'a Ident>) {
        let mut segments = segments.into_iter().peekable();
        let Some(first) = segments.peek() else { return };
        let line = first.span().start().line;
        self.in_code.push(WrittenPath { segments: segments.map(name).collect(), line });
    }

    /// A macro's input has no known grammar, so this takes every run of names joined by `::`.
    fn read_tokens(&mut self, tokens: TokenStream) {
        let tokens: Vec<TokenTree> = tokens.into_iter().collect();
        let mut rest = &tokens[..];
        while let [token, after @ ..] = rest {
            rest = after;
            match token {
                TokenTree::Group(group) => self.read_tokens(group.stream()),
                TokenTree::Ident(first) => {
                    let mut segments = vec![first];
                    while let Some((segment, after)) = next_segment(rest) {
                        segments.push(segment);
                        rest = after;
                    }
                    // A lone lower-case word is more often a field, a method or a variable.
                    let is_capitalized = name(first).starts_with(char::is_uppercase);
                    if segments.len() > 1 || is_capitalized {
                        self.add_path(segments);
                    }
                }
                _ => {}
            }
        }
    }
}

impl Visit<'_> for Contents {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        if item.leading_colon.is_none() {
            self.read_use(&item.tree, &[], !matches!(item.vis, syn::Visibility::Inherited));
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.leading_colon.is_none() {
            self.add_path(path.segments.iter().map(|segment| &segment.ident));
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        if call.path.segments.len() > 1 {
            self.visit_path(&call.path);
        }
        self.read_tokens(call.tokens.clone());
    }

    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

fn next_segment(tokens: &[TokenTree]) -> Option<(&Ident, &[TokenTree])> {
    let [TokenTree::Punct(first), TokenTree::Punct(second), TokenTree::Ident(segment), rest @ ..] = tokens
    else {
        return None;
    };
    let is_separator = first.as_char() == ':' && first.spacing() == Spacing::Joint && second.as_char() == ':';
    is_separator.then_some((segment, rest))
}

pub fn name(identifier: &Ident) -> String {
    identifier.unraw().to_string()
}

fn defined_name(item: &Item) -> Option<&Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Static(item) => Some(&item.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        Item::Union(item) => Some(&item.ident),
        _ => None,
    }
}
