//! C#.

mod lexer;
mod resolve;
mod testing;

use itertools::Itertools;

use self::lexer::{read_literal, with_all_branches};
use self::resolve::{read_import, resolve};
use crate::call_syntax::CallSyntax;
use crate::grammar::{Gaps, Grammar, Quirks, Semicolons, query};
use crate::import::Import;
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lexical::Dialect;
use crate::prefilter::{Occurrence, is_whole_word};
use crate::symbol::RawSymbol;

pub static CSHARP: Language = Language {
    name: "C#",
    file_types: &[FileType::new(Some("csharp"), &["cs", "csx"], &GRAMMAR)
        .run_by(&["dotnet", "dotnet-script"])],
    definition_keywords: &[
        "class",
        "struct",
        "interface",
        "enum",
        "record",
        "namespace",
    ],
    may_define,
    content: Content::Code(&RULES),
};

static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_c_sharp::LANGUAGE.into(),
    symbols: query!("csharp/symbols"),
    imports: query!("csharp/imports"),
    usages: query!("csharp/usages"),
    read_import,
    wrappers: &[
        "variable_declaration",
        "field_declaration",
        "event_field_declaration",
    ],
    attributes: &[],
    non_code: &[
        "comment",
        "documentation_comment",
        "string_literal_content",
        "raw_string_content",
        "string_content",
        "character_literal",
        "preproc_arg",
    ],
    lexicon: &Dialect {
        read_literal,
        mark_blocks: None,
    },
    semicolons: Semicolons::Required,
    gaps: Gaps::new(&[]),
    is_overload: None,
    quirks: Quirks {
        prepare: with_all_branches,
        refine: name_operators,
        ..Quirks::NONE
    },
};

static RULES: CodeRules = CodeRules {
    tests: Some(testing::TESTS),
    implicit_self: true,
    folder_scope: false,
    unscoped_variants: false,
    is_code_in_string: |_, _| false,
    is_whole_name: is_whole_word,
    calls: CallSyntax::USUAL,
    linkage: None,
    resolver: Some(Resolver {
        resolve,
        word_in_importers: |_, _| None,
        bound_names: Import::last_name,
        imports_assets: false,
        also_imports: |_| false,
        declarations: Some(&resolve::DECLARED),
        may_lead_to: |_, _, _, _| false,
        folder_module: None,
        runs_parents: false,
        untied: |_, _| Some("C# ties no import to a file, so links follow the names of types"),
    }),
    foreign_users: ForeignUsers {
        extensions: &[
            "razor", "cshtml", "xaml", "axaml", "aspx", "ascx", "fs", "vb",
        ],
        interpreters: &[],
        need_no_import: true,
    },
};

fn may_define(it: &Occurrence) -> bool {
    let is_use = it.after.starts_with(['.', '>']) || it.before.ends_with(['(', '<']);
    // A member may be named after its interface, as `int IPriced.Price()` is.
    let is_explicit =
        it.before.ends_with('.') && it.before.contains(' ') && !it.before.contains('=');
    is_explicit || !is_use && (it.before.ends_with('?') || !it.is_in_expression())
}

/// Gives `operator +` and `~Cart` their whole names.
fn name_operators(symbols: &mut Vec<RawSymbol>, text: &str) {
    for symbol in symbols {
        let (before, rest) = text.split_at(symbol.name_offset);
        if symbol.name == "operator" {
            symbol.name = rest
                .split('(')
                .next()
                .unwrap_or(rest)
                .split_whitespace()
                .join(" ");
        } else if before.ends_with('~') {
            symbol.name.insert(0, '~');
        }
    }
}
