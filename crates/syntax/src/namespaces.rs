//! The tools of the resolvers for languages whose imports name namespaces, not files.

use foldhash::HashSet;
use vfs::RelPath;

use crate::declarations::DeclarationRules;
use crate::prefilter::{identifiers, is_identifier, word_offsets};
use crate::resolve::Files;
use crate::symbol::{Kind, Symbol};

/// The names that one file declares outside any type or function.
struct TopLevel(HashSet<String>);

impl DeclarationRules {
    pub fn files_of(&self, files: &Files, namespace: &str) -> Vec<RelPath> {
        files.declaring(self, namespace, |_, own| {
            own.iter().any(|it| it == namespace)
        })
    }

    /// Returns the files that declare `name` directly in `namespace`.
    pub fn find(&self, files: &Files, namespace: &str, name: &str) -> Vec<RelPath> {
        let mut found = files.declaring(self, name, |_, own| own.iter().any(|it| it == namespace));
        found.retain(|file| declares(files, file, name));
        found
    }
}

pub(crate) fn declares(files: &Files, file: &RelPath, name: &str) -> bool {
    let top_level = files.memo(file, || {
        let outline = files.sources.outline(file);
        let counts = |it: &&Symbol| {
            it.kind.is_definition()
                && it.kind != Kind::Module
                && outline.ancestors(it).all(|it| it.kind == Kind::Module)
        };
        let symbols = outline.symbols().iter().filter(counts);
        TopLevel(symbols.map(|it| it.name.clone()).collect())
    });
    top_level.0.contains(name)
}

/// Skims a text for declared names. Both lists of keywords have spaces between them.
///
/// The word after one of `types` counts anywhere. After one of `others`, each word up to the
/// parameters or the value counts, if `is_top_level` accepts the line up to the keyword.
pub(crate) fn names_after<'a>(
    text: &'a str,
    types: &'static str,
    others: &'static str,
    is_top_level: impl Fn(&str) -> bool,
) -> Vec<&'a str> {
    /// This keeps the work on a very long line linear.
    const MAX_HEADER_BYTES: usize = 400;
    let places = |keywords: &'static str| {
        let keywords = keywords.split_whitespace();
        keywords.flat_map(|word| word_offsets(text, word).map(move |at| (at, at + word.len())))
    };
    let after = |at: usize| &text[at..text.floor_char_boundary(at + MAX_HEADER_BYTES)];
    let named = places(types).filter_map(|it| identifiers(after(it.1)).next());
    let mut names = Vec::from_iter(named);
    for (start, end) in places(others) {
        let before = &text[text.floor_char_boundary(start.saturating_sub(MAX_HEADER_BYTES))..start];
        if is_top_level(before.rsplit('\n').next().unwrap_or(before)) {
            let header = after(end).split(['(', '=', '{', '\n']).next();
            names.extend(identifiers(header.unwrap_or_default()));
        }
    }
    names
}

/// Returns the qualified name after `keyword`, for each line that starts with that.
pub(crate) fn named_after(text: &str, keyword: &str) -> Vec<String> {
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
