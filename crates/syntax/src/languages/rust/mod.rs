//! Rust.

mod cargo;
mod imports;
mod resolve;
mod testing;

use crate::call_syntax::CallSyntax;
use crate::grammar::{Gap, Gaps, Grammar, Quirks, Semicolons, query};
use crate::import::Import;
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lexical::{Lexicon, Quote, Special};
use crate::prefilter::{Occurrence, is_whole_word};

pub static RUST: Language = Language {
    name: "Rust",
    file_types: &[FileType::new(Some("rust"), &["rs"], &GRAMMAR)],
    definition_keywords: &[
        "fn", "struct", "enum", "union", "trait", "type", "mod", "const", "static",
    ],
    may_define,
    content: Content::Code(&RULES),
};

static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_rust::LANGUAGE.into(),
    symbols: query!("rust/symbols"),
    imports: query!("rust/imports"),
    usages: query!("rust/usages"),
    read_import: imports::read,
    wrappers: &[],
    attributes: &["attribute_item"],
    non_code: &[
        "line_comment",
        "block_comment",
        "string_content",
        "char_literal",
    ],
    lexicon: &Lexicon {
        line_comment: "//",
        quotes: &[Quote::block("\"")],
        special: &[
            Special::Characters,
            Special::Lifetimes,
            Special::NestedComments,
            Special::HashedRawStrings,
        ],
        layout: None,
    },
    semicolons: Semicolons::Required,
    gaps: Gaps::new(&[GAPS]),
    is_overload: None,
    quirks: Quirks::NONE,
};

#[rustfmt::skip]
const GAPS: &[Gap] = &[
    // The items of `extern` blocks have more qualifiers.
    Gap::new(r"\bpub(?:\([^()]*\))?\s+(safe)\s+(?:fn|static)\b", ""),
    Gap::new(r"\bpub(?:\([^()]*\))?\s+(unsafe)\s+static\b", ""),
    Gap::new(r"\b(safe)\s+(?:fn|static)\b", "pub"),
    Gap::new(r"\b(unsafe)\s+static\b", "pub"),
    Gap::lossy(r"\b(pub(?:\([^()]*\))?)\s+type\s+\w+\s*;", ""),
    // A macro may have any name, and its rules and arguments any tokens.
    Gap::new(r"\b(try|str|bool|char|[iuf]\d+|[iu]size)!\s*[(\[{]", "_"),
    Gap::lossy(r"\bmacro_rules!\s*\w+\s*\{({CURLY}[~$]{CURLY})\}", ""),
    Gap::lossy(r"\w!\s*\(({ROUND}[~$]{ROUND})\)", ""),
    Gap::lossy(r"\w!\s*\{({CURLY}[~$]{CURLY})\}", ""),
    // Patterns and a closure's parameters have attributes.
    Gap::lossy(r"[{,(|]\s*((?:#\[{SQUARE}\]\s*)+)", ""),
    Gap::new(r"[{,]\s*(\.\.)\s*\}\s*=[^=>]", ""),
    // Bounds and generic arguments take more forms.
    Gap::new(r"\bdyn\s+('\w+\s*\+)", ""),
    Gap::new(r"\bstruct\s+\w+\s*(?:<{ANGLE}>)?\s*(where\b[^;{]*);", ""),
    Gap::new(r"\bwhere\s+(?:[^;{]*,\s*)?(\(\))\s*:", "_"),
    Gap::new(r"\bwhere\s+(?:[^;{]*,\s*)?((?:[\w:<>']+|\[{SQUARE}\])\s*:)\s*[,;{]", "A:B"),
    Gap::new(r"[<,]\s*(-)\d+\s*[,>]", ""),
    // These are unstable.
    Gap::new(r"(~const\b|\[const\])", ""),
    Gap::new(r"\bimpl\s*(?:<{ANGLE}>)?\s*(const)\s", ""),
    Gap::new(r"\b(async)\s+Fn", ""),
    Gap::new(r"\b(for\s*<[^<>]*>)\s*(?:move\s*)?\|", ""),
    Gap::new(r"\d_?(f16|f128)\b", "f32"),
    Gap::new(r"\b(become|box)\s+\w", ""),
    Gap::lossy(r"\b(default|auto|const)\s+(?:unsafe\s+)?(?:type|trait|impl)\b", ""),
    Gap::lossy(r"\b(trait)\s+\w+\s*(?:<{ANGLE}>)?\s*=", "type"),
    Gap::lossy(r"\b(macro\s+\w+\s*(?:\({ROUND}\)\s*)?\{{CURLY}\})", "mod a;"),
];

static RULES: CodeRules = CodeRules {
    implicit_self: false,
    folder_scope: false,
    unscoped_variants: false,
    is_code_in_string: is_format_argument,
    is_whole_name: is_whole_word,
    calls: CallSyntax::USUAL,
    linkage: None,
    resolver: Some(Resolver {
        resolve: resolve::resolve,
        word_in_importers: |_, _| None,
        bound_names: Import::last_name,
        imports_assets: false,
        also_imports: |_| false,
        declarations: None,
        may_lead_to: |_, _, _, _| false,
        folder_module: Some("mod"),
        runs_parents: false,
        untied: |_, _| None,
    }),
    foreign_users: ForeignUsers {
        extensions: &["lalrpop"],
        interpreters: &["rust-script", "cargo"],
        need_no_import: false,
    },
    tests: Some(testing::TESTS),
};

fn may_define(it: &Occurrence) -> bool {
    let may_be_variant = (matches!(it.before, "" | "pub")
        || it.before.ends_with(['{', ',', ']', '/']))
        && !it.after.starts_with([':', '.', '!'])
        && !it.line.starts_with("use ")
        && (!it.line.ends_with(';') || it.line.contains("enum "));
    let follows = |text: &&str| it.before.ends_with(text);
    !it.line.starts_with("//")
        && (may_be_variant || ["static mut", "macro_rules!", "r#"].iter().any(follows))
}

/// Tells from the text around a name whether it is used as in `"{name}"` or `"{name:?}"`.
fn is_format_argument(before: &str, after: &str) -> bool {
    let braces = before.len() - before.trim_end_matches('{').len();
    braces % 2 == 1 && after.starts_with(['}', ':']) && !after.starts_with("::")
}
