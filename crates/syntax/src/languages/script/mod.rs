//! TypeScript and JavaScript.

mod doubts;
mod gaps;
mod resolve;
mod testing;
mod tsconfig;

use crate::grammar::{Gaps, Grammar, Semicolons, plain_import, query};
use crate::import::Import;
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lexical::{Interpolation, Lexicon, Quote, Special};
use crate::lines::Lines;
use crate::prefilter::{Occurrence, identifiers};
use crate::symbol::Kind;

/// An import's names are looked for in at most this many lines before its path.
const MAX_STATEMENT_LINES: usize = 100;

pub static TYPESCRIPT: Language = Language {
    name: "TypeScript",
    file_types: &[
        FileType::new(Some("typescript"), &["ts", "mts", "cts"], &TS),
        FileType::new(Some("typescriptreact"), &["tsx"], &TSX),
    ],
    definition_keywords: &[],
    may_define,
    content: Content::Code(&RULES),
};

pub static JAVASCRIPT: Language = Language {
    name: "JavaScript",
    file_types: &[
        FileType::new(Some("javascript"), &["js", "mjs", "cjs"], &JS),
        FileType::new(Some("javascriptreact"), &["jsx"], &JS),
    ],
    definition_keywords: &[],
    may_define,
    content: Content::Code(&RULES),
};

static TS: Grammar = typescript(
    || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    &WITHOUT_JSX,
);
static TSX: Grammar = typescript(|| tree_sitter_typescript::LANGUAGE_TSX.into(), &WITH_JSX);
static JS: Grammar = Grammar {
    language: || tree_sitter_javascript::LANGUAGE.into(),
    symbols: query!("javascript/symbols", "javascript/fields"),
    imports: query!("javascript/imports"),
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

const fn typescript(language: fn() -> tree_sitter::Language, lexicon: &'static Lexicon) -> Grammar {
    Grammar {
        language,
        symbols: query!("javascript/symbols", "typescript/symbols"),
        imports: query!("javascript/imports", "typescript/imports"),
        attributes: &["decorator"],
        lexicon,
        gaps: Gaps::new(&[gaps::SHARED, gaps::TYPESCRIPT]),
        is_overload: Some(|kind, _| kind == Kind::Declaration),
        ..JS
    }
}

static RULES: CodeRules = CodeRules {
    implicit_self: false,
    folder_scope: false,
    unscoped_variants: false,
    format_arguments: false,
    linkage: None,
    resolver: Some(Resolver {
        resolve: resolve::resolve,
        word_in_importers: |_, _| None,
        bound_names,
        imports_assets: true,
        may_lead_to: doubts::may_lead_to,
        folder_module: Some("index"),
        runs_parents: false,
    }),
    foreign_users: ForeignUsers {
        extensions: &[
            "vue", "svelte", "astro", "mdx", "svx", "html", "htm", "marko", "riot", "gjs", "gts",
            "coffee", "civet", "es6", "ejs", "erb", "hbs", "njk", "pug", "res", "qml",
        ],
        interpreters: &["node", "deno", "bun", "tsx", "zx"],
        need_no_import: false,
    },
    tests: Some(testing::TESTS),
};

fn may_define(it: &Occurrence) -> bool {
    let is_use = it.line.starts_with("import ")
        || it.after.starts_with('.') && !it.follows_any(&["namespace", "module"])
        || it.before.ends_with(['(', '<', '[']) && !it.is_assigned();
    let after_quote = it.after.strip_prefix(['"', '\'']);
    let is_quoted_key =
        after_quote.is_some_and(|rest| rest.trim_start_matches(']').starts_with([':', '(']));
    is_quoted_key || !is_use && !it.is_in_expression()
}

/// Returns every word of the import's statement that comes before its path.
fn bound_names<'a>(import: &'a Import, lines: &Lines<'a>) -> Vec<&'a str> {
    let mut upwards = (1..=import.line).rev().take(MAX_STATEMENT_LINES);
    let first = upwards.find(|&line| !lines.get(line).starts_with([' ', '\t', '}']));
    let statement = lines.slice(first.unwrap_or(import.line), import.line);
    identifiers(statement.split(['\'', '"']).next().unwrap_or(statement)).collect()
}
