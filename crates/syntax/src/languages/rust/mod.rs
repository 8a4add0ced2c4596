//! Rust.

mod cargo;
mod imports;
mod resolve;

use crate::grammar::{Grammar, query};
use crate::import::Import;
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::prefilter::Occurrence;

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
    read_import: imports::read,
    wrappers: &[],
    attributes: &["attribute_item"],
    non_code: &[
        "line_comment",
        "block_comment",
        "string_content",
        "char_literal",
    ],
};

static RULES: CodeRules = CodeRules {
    implicit_self: false,
    folder_scope: false,
    unscoped_variants: false,
    format_arguments: true,
    linkage: None,
    resolver: Some(Resolver {
        resolve: resolve::resolve,
        word_in_importers: |_, _| None,
        bound_names: Import::last_name,
        imports_assets: false,
        may_lead_to: |_, _, _, _| false,
        folder_module: Some("mod"),
        runs_parents: false,
    }),
    foreign_users: ForeignUsers {
        extensions: &["lalrpop"],
        interpreters: &["rust-script", "cargo"],
        need_no_import: false,
    },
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
