//! TypeScript and JavaScript.

mod bundlers;
mod components;
mod doubts;
mod gaps;
mod names;
mod resolve;
mod testing;
mod tsconfig;

pub(super) use self::resolve::resolve;
use crate::grammar::{Gaps, Grammar, LazyQuery, Quirks, Semicolons, plain_import, query};
use vfs::RelPath;

use crate::call_syntax::CallSyntax;
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lexical::{Interpolation, Lexicon, Quote, Special};
use crate::parser::Parser;
use crate::prefilter::{Occurrence, is_whole_word};
use crate::symbol::Kind;

pub static TYPESCRIPT: Language = Language {
    name: "TypeScript",
    file_types: &[
        FileType::new(Some("typescript"), &["ts", "mts", "cts"], &TS)
            .run_by(&["ts-node", "tsx", "deno", "bun"]),
        FileType::new(Some("typescriptreact"), &["tsx"], &TSX),
    ],
    definition_keywords: &[],
    may_define,
    content: Content::Code(&RULES),
};

pub static JAVASCRIPT: Language = Language {
    name: "JavaScript",
    file_types: &[
        FileType::new(Some("javascript"), &["js", "mjs", "cjs"], &JS)
            .named(&["Jakefile"])
            .run_by(&["node", "nodejs", "zx"]),
        FileType::new(Some("javascriptreact"), &["jsx"], &JS),
    ],
    definition_keywords: &[],
    may_define,
    content: Content::Code(&RULES),
};

static TS: Grammar = typescript(
    || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    &WITHOUT_JSX,
    query!("javascript/usages", "typescript/usages"),
);
static TSX: Grammar = typescript(
    || tree_sitter_typescript::LANGUAGE_TSX.into(),
    &WITH_JSX,
    query!(
        "javascript/usages",
        "typescript/usages",
        "javascript/elements"
    ),
);
static JS: Grammar = Grammar {
    language: || tree_sitter_javascript::LANGUAGE.into(),
    symbols: query!("javascript/symbols", "javascript/fields"),
    imports: query!("javascript/imports"),
    usages: query!(
        "javascript/usages",
        "javascript/parameters",
        "javascript/elements"
    ),
    read_import: plain_import,
    wrappers: &[
        "export_statement",
        "lexical_declaration",
        "variable_declaration",
        "expression_statement",
        "ambient_declaration",
    ],
    attributes: &[],
    non_code: &["comment", "string_fragment", "regex", "jsx_text"],
    lexicon: &WITH_JSX,
    semicolons: Semicolons::Optional,
    gaps: Gaps::new(&[gaps::SHARED]),
    is_overload: None,
    quirks: Quirks::NONE,
};

static WITH_JSX: Lexicon = Lexicon {
    line_comment: "//",
    quotes: &[
        Quote::line("\""),
        Quote::line("'"),
        Quote::block("`").with(Interpolation::Template),
    ],
    special: &[Special::RegularExpressions, Special::Jsx],
    layout: None,
};
static WITHOUT_JSX: Lexicon = Lexicon {
    special: &[Special::RegularExpressions],
    ..WITH_JSX
};

const fn typescript(
    language: fn() -> tree_sitter::Language,
    lexicon: &'static Lexicon,
    usages: LazyQuery,
) -> Grammar {
    Grammar {
        language,
        symbols: query!("javascript/symbols", "typescript/symbols"),
        imports: query!("javascript/imports", "typescript/imports"),
        usages,
        attributes: &["decorator"],
        lexicon,
        gaps: Gaps::new(&[gaps::SHARED, gaps::TYPESCRIPT]),
        is_overload: Some(|kind, _| kind == Kind::Declaration),
        ..JS
    }
}

/// Returns the parser for a page's `<script lang="…">`.
pub(super) fn parser_for(language: &str) -> Option<&'static dyn Parser> {
    match language {
        "ts" | "typescript" => Some(&TS),
        "tsx" => Some(&TSX),
        "js" | "jsx" | "javascript" => Some(&JS),
        _ => None,
    }
}

pub(super) static RULES: CodeRules = CodeRules {
    implicit_self: false,
    folder_scope: false,
    unscoped_variants: false,
    is_code_in_string: |_, _| false,
    is_whole_name,
    calls: CallSyntax::USUAL,
    linkage: None,
    resolver: Some(Resolver {
        resolve,
        word_in_importers: |_, _| None,
        bound_names: names::bound_names,
        imports_assets: true,
        also_imports: |_| false,
        declarations: None,
        may_lead_to: doubts::may_lead_to,
        folder_module: Some("index"),
        runs_parents: false,
        untied: components::untied,
    }),
    foreign_users: ForeignUsers {
        extensions: &[
            "mdx", "svx", "marko", "riot", "gjs", "gts", "coffee", "civet", "es6", "ejs", "erb",
            "hbs", "njk", "pug", "res", "qml",
        ],
        interpreters: &[],
        need_no_import: false,
    },
    tests: Some(testing::TESTS),
};

/// In Svelte, `$count` reads the store `count`.
fn is_whole_name(path: &RelPath, before: &str, after: &str) -> bool {
    let store = before
        .strip_suffix('$')
        .filter(|_| path.as_bytes().ends_with(b".svelte"));
    is_whole_word(path, store.unwrap_or(before), after)
}

pub(super) fn may_define(it: &Occurrence) -> bool {
    let is_use = it.line.starts_with("import ")
        || it.after.starts_with('.') && !it.follows_any(&["namespace", "module"])
        || it.before.ends_with(['(', '<', '[']) && !it.is_assigned();
    let after_quote = it.after.strip_prefix(['"', '\'']);
    let is_quoted_key =
        after_quote.is_some_and(|rest| rest.trim_start_matches(']').starts_with([':', '(']));
    is_quoted_key || !is_use && !it.is_in_expression()
}
