//! Finds the files that declare a name, for languages whose imports name namespaces, not files.
//!
//! Each file's text says cheaply which namespaces it may add to. Only the files of a namespace
//! that is asked about are then parsed.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::rc::Rc;

use vfs::RelPath;

use crate::prefilter::is_identifier;
use crate::resolve::Files;
use crate::symbol::Kind;

/// Which namespaces the files of a language declare their names in.
pub(crate) trait Namespaced: 'static {
    /// The endings of the files' names.
    const ENDINGS: &[&str];

    /// Returns a file's namespaces, with dots between their parts. The global one is empty.
    fn namespaces(files: &Files, file: &RelPath) -> Vec<String>;
}

/// Files, grouped by a namespace.
struct ByNamespace<L>(HashMap<String, Vec<RelPath>>, PhantomData<fn(L)>);
/// The files of one namespace, grouped by each name that they declare at its top level.
struct ByName<L>(HashMap<String, Vec<RelPath>>, PhantomData<fn(L)>);

fn by_namespace<L: Namespaced>(files: &Files) -> Rc<ByNamespace<L>> {
    let root = RelPath::default();
    files.memo(&root, || {
        let mut found = HashMap::<_, Vec<_>>::new();
        let is_source = |file: &&RelPath| {
            (L::ENDINGS.iter()).any(|it| file.as_bytes().ends_with(it.as_bytes()))
        };
        for file in files.under(&root).filter(is_source) {
            for namespace in L::namespaces(files, file) {
                found.entry(namespace).or_default().push(file.clone());
            }
        }
        found.values_mut().for_each(Vec::dedup);
        ByNamespace(found, PhantomData)
    })
}

pub(crate) fn exists<L: Namespaced>(files: &Files, namespace: &str) -> bool {
    by_namespace::<L>(files).0.contains_key(namespace)
}

pub(crate) fn files_of<L: Namespaced>(files: &Files, namespace: &str) -> Vec<RelPath> {
    let all = by_namespace::<L>(files);
    all.0.get(namespace).cloned().unwrap_or_default()
}

/// Returns the files that declare `name` directly in `namespace`.
pub(crate) fn declaring<L: Namespaced>(files: &Files, namespace: &str, name: &str) -> Vec<RelPath> {
    let by_name = files.memo(&RelPath::from(namespace), || {
        let mut found = HashMap::<_, Vec<_>>::new();
        for file in files_of::<L>(files, namespace) {
            let outline = files.sources.outline(&file);
            for symbol in outline.symbols() {
                let is_top_level = outline.ancestors(symbol).all(|it| it.kind == Kind::Module);
                if is_top_level && symbol.kind.is_definition() && symbol.kind != Kind::Module {
                    let declaring = found.entry(symbol.name.clone()).or_default();
                    declaring.push(file.clone());
                }
            }
        }
        found.values_mut().for_each(Vec::dedup);
        ByName::<L>(found, PhantomData)
    });
    by_name.0.get(name).cloned().unwrap_or_default()
}

/// Returns the qualified name after `keyword`, for each line of `file` that starts with that.
pub(crate) fn named_after(files: &Files, file: &RelPath, keyword: &str) -> Vec<String> {
    let text = files.sources.text(file).unwrap_or_default();
    let name = |line: &str| {
        let line = line
            .trim_start_matches('\u{feff}')
            .trim_start_matches("<?php");
        let rest = line.trim_start().strip_prefix(keyword)?.strip_prefix(' ')?;
        let is_in_name = |c: &char| is_identifier(*c) || ".\\`".contains(*c);
        let name = String::from_iter(rest.trim_start().chars().take_while(is_in_name));
        Some(dotted(&name)).filter(|it| !it.is_empty())
    };
    text.lines().filter_map(name).collect()
}

/// Returns a qualified name with dots between its parts, and without quotes or spaces.
pub(crate) fn dotted(name: &str) -> String {
    let name = name.replace('\\', ".");
    name.replace(|c: char| c == '`' || c.is_whitespace(), "")
}

/// Joins two qualified names, either of which may be empty.
pub(crate) fn qualify(namespace: &str, name: &str) -> String {
    format!("{namespace}.{name}").trim_matches('.').to_owned()
}

/// Splits `a.b.C` into `a.b` and `C`.
pub(crate) fn split_last(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or(("", name))
}

/// Yields `a.b`, `a` and the global namespace, for `a.b`.
pub(crate) fn enclosing(namespace: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(namespace), |it| {
        (!it.is_empty()).then(|| split_last(it).0)
    })
}
