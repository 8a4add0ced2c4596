//! Finds which of a crate's files use which others.
//!
//! A file uses the file that defines an item that it names, however many re-exports lie between.
//! Declaring a module, re-exporting from a child and `#[cfg(test)]` code are not uses. Method calls
//! are not followed, since that would need types.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Item, UseTree};

/// Maps each file to the files that it uses, each with one of the paths by which it does so.
pub type Graph = BTreeMap<String, BTreeMap<String, String>>;

/// The segments of a path. A module is identified by its segments after `crate`.
type Segments = Vec<String>;

#[derive(Default)]
struct Module {
    file: String,
    items: BTreeSet<String>,
    /// Each imported name with its path. A glob's name is `*`.
    imports: Vec<(String, Segments)>,
    re_exports: Vec<Segments>,
    /// The paths in its code and in its private imports.
    mentions: Vec<Segments>,
}

enum Definition {
    Module(Segments),
    ItemIn(Segments),
}

struct Crate(BTreeMap<Segments, Module>);

/// `source` is the folder that holds `lib.rs`.
pub fn graph(source: &Path) -> Graph {
    let mut krate = Crate(BTreeMap::new());
    krate.load_file(source, Vec::new(), "lib.rs");
    let mut graph = Graph::new();
    for (id, module) in &krate.0 {
        let uses = graph.entry(module.file.clone()).or_default();
        for (paths, is_re_export) in [(&module.mentions, false), (&module.re_exports, true)] {
            for path in paths {
                for definition in krate.resolve(id, path, &[]) {
                    if let Definition::ItemIn(owner) = definition
                        && !(is_re_export && owner.starts_with(id))
                        && krate.0[&owner].file != module.file
                    {
                        let file = krate.0[&owner].file.clone();
                        uses.entry(file).or_insert_with(|| path.join("::"));
                    }
                }
            }
        }
    }
    graph
}

impl Crate {
    fn load_file(&mut self, source: &Path, id: Segments, file: &str) {
        let path = source.join(file);
        let text = std::fs::read_to_string(&path).unwrap_or_else(|e| panic!("{path:?}: {e}"));
        self.load(source, id, file, &syn::parse_file(&text).unwrap().items);
    }

    fn load(&mut self, source: &Path, id: Segments, file: &str, items: &[Item]) {
        let mut collector = Collector::default();
        collector.module.file = file.to_owned();
        for item in items {
            let (attributes, name) = attributes_and_name(item);
            if is_for_tests(attributes) {
                continue;
            }
            let Item::Mod(child) = item else {
                collector.module.items.extend(name.map(ToString::to_string));
                collector.visit_item(item);
                continue;
            };
            let child_id = [&id[..], &[child.ident.to_string()]].concat();
            let stem = child_id.join("/");
            match &child.content {
                Some((_, items)) => self.load(source, child_id, file, items),
                None if source.join(&stem).join("mod.rs").exists() => {
                    self.load_file(source, child_id, &format!("{stem}/mod.rs"));
                }
                None => self.load_file(source, child_id, &format!("{stem}.rs")),
            }
        }
        self.0.insert(id, collector.module);
    }

    /// What `path` means in the module `from`. It is empty for a name from another crate.
    ///
    /// `following` holds the imports that led here, since `use tool::tool` mentions its own name.
    fn resolve(
        &self,
        from: &Segments,
        path: &[String],
        following: &[&Segments],
    ) -> Vec<Definition> {
        let mut found = vec![Definition::Module(from.clone())];
        for (index, name) in path.iter().enumerate() {
            let step = |definition| match (definition, name.as_str()) {
                (Definition::Module(_), "crate") => vec![Definition::Module(Vec::new())],
                (Definition::Module(id), "super") => {
                    vec![Definition::Module(id[..id.len() - 1].to_vec())]
                }
                (Definition::Module(id), name) if name != "self" => {
                    let found = self.look_up(&id, name, following);
                    let is_imported = self.0[&id].imports.iter().any(|(it, _)| it == name);
                    // A name that the module is known to have, but does not show, comes from a macro.
                    match found.is_empty() && index > 0 && !is_imported {
                        true => vec![Definition::ItemIn(id)],
                        false => found,
                    }
                }
                (definition, _) => vec![definition],
            };
            found = found.into_iter().flat_map(step).collect();
            // A function may share its name with a module, but only the module can have members.
            if index + 1 < path.len() && !path[..=index].iter().any(|it| is_type(it)) {
                found.retain(|it| matches!(it, Definition::Module(_)));
            }
        }
        found
    }

    fn look_up(&self, id: &Segments, name: &str, following: &[&Segments]) -> Vec<Definition> {
        let module = &self.0[id];
        let child = [&id[..], &[name.to_owned()]].concat();
        let mut found = Vec::new();
        if self.0.contains_key(&child) {
            found.push(Definition::Module(child));
        }
        if module.items.contains(name) {
            found.push(Definition::ItemIn(id.clone()));
        }
        let is_named = !found.is_empty() || module.imports.iter().any(|(it, _)| it == name);
        for (imported, path) in &module.imports {
            let applies = imported == name || imported == "*" && !is_named;
            if !applies || following.iter().any(|it| std::ptr::eq(*it, path)) {
                continue;
            }
            let following = [following, &[path]].concat();
            for definition in self.resolve(id, path, &following) {
                match definition {
                    _ if imported == name => found.push(definition),
                    Definition::Module(id) => found.extend(self.look_up(&id, name, &following)),
                    Definition::ItemIn(_) => {}
                }
            }
        }
        found
    }
}

#[derive(Default)]
struct Collector {
    module: Module,
    /// The variables of the current function, which hide items of the same name.
    variables: BTreeSet<String>,
}

impl Collector {
    fn mention(&mut self, path: Segments) {
        if !matches!(&path[..], [name] if self.variables.contains(name)) {
            self.module.mentions.push(path);
        }
    }

    fn import(&mut self, prefix: &[String], tree: &UseTree, is_public: bool) {
        let with = |name: &syn::Ident| match name == "self" && !prefix.is_empty() {
            true => prefix.to_vec(),
            false => [prefix, &[name.to_string()]].concat(),
        };
        let (name, path) = match tree {
            UseTree::Path(it) => return self.import(&with(&it.ident), &it.tree, is_public),
            UseTree::Group(group) => {
                return (group.items.iter()).for_each(|it| self.import(prefix, it, is_public));
            }
            UseTree::Name(it) => (with(&it.ident).pop().unwrap(), with(&it.ident)),
            UseTree::Rename(it) => (it.rename.to_string(), with(&it.ident)),
            UseTree::Glob(_) => ("*".to_owned(), prefix.to_vec()),
        };
        self.module.imports.push((name, path.clone()));
        match is_public {
            true => self.module.re_exports.push(path),
            false => self.module.mentions.push(path),
        }
    }
}

impl Visit<'_> for Collector {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let is_public = !matches!(item.vis, syn::Visibility::Inherited);
        self.import(&[], &item.tree, is_public);
    }

    fn visit_impl_item_fn(&mut self, method: &syn::ImplItemFn) {
        if !is_for_tests(&method.attrs) {
            visit::visit_impl_item_fn(self, method);
        }
    }

    fn visit_attribute(&mut self, _: &Attribute) {}

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_signature(&mut self, signature: &syn::Signature) {
        self.variables.clear();
        visit::visit_signature(self, signature);
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        self.variables.insert(pattern.ident.to_string());
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.leading_colon.is_none() {
            self.mention(Vec::from_iter(
                path.segments.iter().map(|it| it.ident.to_string()),
            ));
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        let paths = paths_in(call.tokens.clone());
        paths.into_iter().for_each(|path| self.mention(path));
    }
}

/// A macro's arguments need not parse, so every run of names joined by `::` counts as a path.
fn paths_in(tokens: TokenStream) -> Vec<Segments> {
    let mut paths: Vec<Segments> = Vec::new();
    let (mut punctuation, mut follows_name) = (String::new(), false);
    for token in tokens {
        let mut is_name = false;
        match token {
            TokenTree::Punct(mark) => {
                punctuation.push(mark.as_char());
                continue;
            }
            TokenTree::Ident(name) if punctuation == "::" && follows_name => {
                paths.last_mut().unwrap().push(name.to_string());
                is_name = true;
            }
            TokenTree::Ident(name)
                if !punctuation.ends_with('.') && !punctuation.ends_with("::") =>
            {
                paths.push(vec![name.to_string()]);
                is_name = true;
            }
            TokenTree::Group(group) => paths.extend(paths_in(group.stream())),
            _ => {}
        }
        (punctuation, follows_name) = (String::new(), is_name);
    }
    paths
}

fn attributes_and_name(item: &Item) -> (&[Attribute], Option<&syn::Ident>) {
    match item {
        Item::Const(it) => (&it.attrs, Some(&it.ident)),
        Item::Enum(it) => (&it.attrs, Some(&it.ident)),
        Item::Fn(it) => (&it.attrs, Some(&it.sig.ident)),
        Item::Impl(it) => (&it.attrs, None),
        Item::Macro(it) => (&it.attrs, it.ident.as_ref()),
        Item::Mod(it) => (&it.attrs, None),
        Item::Static(it) => (&it.attrs, Some(&it.ident)),
        Item::Struct(it) => (&it.attrs, Some(&it.ident)),
        Item::Trait(it) => (&it.attrs, Some(&it.ident)),
        Item::Type(it) => (&it.attrs, Some(&it.ident)),
        Item::Union(it) => (&it.attrs, Some(&it.ident)),
        Item::Use(it) => (&it.attrs, None),
        _ => (&[], None),
    }
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let lists = attributes
        .iter()
        .filter_map(|it| it.meta.require_list().ok());
    lists.filter(|list| list.path.is_ident("cfg")).any(|list| {
        let condition = list.tokens.to_string().replace(' ', "");
        condition == "test" || condition.starts_with("all(test,")
    })
}

fn is_type(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}
