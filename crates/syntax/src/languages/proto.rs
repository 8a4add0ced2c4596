//! Protocol Buffers. An import's path starts at a folder that only the compiler's options name.

use vfs::RelPath;

use crate::call_syntax::CallSyntax;
use crate::grammar::{Gaps, Grammar, Quirks, Semicolons, plain_import, query};
use crate::import::Import;
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lexical::{Dialect, Lexer, Quoted};
use crate::prefilter::is_whole_word;
use crate::resolve::{Files, Resolved, folders_above};

pub static PROTO: Language = Language {
    name: "Protocol Buffers",
    file_types: &[FileType::new(Some("proto"), &["proto"], &GRAMMAR)],
    definition_keywords: &["message", "enum", "service", "rpc", "oneof", "extend"],
    may_define: |it| it.is_assigned() || it.comes_after("package"),
    content: Content::Code(&RULES),
};

static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_proto::LANGUAGE.into(),
    symbols: query!("proto/symbols"),
    imports: query!("proto/imports"),
    usages: query!("proto/usages"),
    read_import: plain_import,
    wrappers: &[],
    attributes: &[],
    non_code: &["comment", "string"],
    lexicon: &Dialect {
        read_literal,
        mark_blocks: None,
    },
    semicolons: Semicolons::Required,
    gaps: Gaps::new(&[]),
    is_overload: None,
    quirks: Quirks::NONE,
};

static RULES: CodeRules = CodeRules {
    tests: None,
    implicit_self: false,
    folder_scope: false,
    unscoped_variants: true,
    is_code_in_string: |_, _| false,
    is_whole_name: is_whole_word,
    calls: CallSyntax::USUAL,
    linkage: None,
    resolver: Some(Resolver {
        resolve,
        word_in_importers: |_, file| file.as_path().file_stem(),
        bound_names: |_, _| Vec::new(),
        imports_assets: false,
        also_imports: |_| false,
        declarations: None,
        may_lead_to: |_, _, _, _| false,
        folder_module: None,
        runs_parents: false,
        untied: |_, _| None,
    }),
    foreign_users: ForeignUsers {
        extensions: &[],
        interpreters: &[],
        need_no_import: false,
    },
};

fn read_literal(lexer: &mut Lexer) -> bool {
    match lexer.peek(0) {
        mark @ (b'"' | b'\'') => lexer.string(1, Quoted::line(&[mark])),
        _ => lexer.c_comment(false),
    }
}

fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    let Some(path) = import.literal() else {
        return Resolved::Unresolved;
    };
    match folders_above(from).find_map(|it| files.find(&it, path)) {
        Some(found) => Resolved::Files(vec![found]),
        None => Resolved::by_ending(&files.ending_with(path), path),
    }
}
