//! Dart. Imports are relative paths, or start at the `lib` of a package that a `pubspec.yaml` names.

mod testing;

use std::collections::HashMap;

use itertools::Itertools;
use vfs::RelPath;

use crate::call_syntax::CallSyntax;
use crate::grammar::{Gaps, Grammar, Quirks, Semicolons, plain_import, query};
use crate::import::Import;
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lexical::{Dialect, Lexer, Quoted};
use crate::prefilter::{Occurrence, identifiers, is_whole_with_sigil};
use crate::resolve::{Files, Resolved};
use crate::symbol::{Kind, RawSymbol};

pub static DART: Language = Language {
    name: "Dart",
    file_types: &[FileType::new(Some("dart"), &["dart"], &GRAMMAR).run_by(&["dart"])],
    definition_keywords: &[
        "class",
        "mixin",
        "enum",
        "extension",
        "typedef",
        "get",
        "set",
    ],
    may_define,
    content: Content::Code(&RULES),
};

static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_dart::LANGUAGE.into(),
    symbols: query!("dart/symbols"),
    imports: query!("dart/imports"),
    usages: query!("dart/usages"),
    read_import: plain_import,
    wrappers: &[
        "method_signature",
        "method_declaration",
        "declaration",
        "member_declaration",
        "static_final_declaration_list",
        "initialized_identifier_list",
        "top_level_variable_declaration",
        "external_variable_declaration",
        "expression_statement",
    ],
    attributes: &[],
    non_code: &[
        "comment",
        "block_comment",
        "documentation_comment",
        "documentation_block_comment",
        "template_chars_double",
        "template_chars_double_single",
        "template_chars_single",
        "template_chars_single_single",
    ],
    lexicon: &Dialect {
        read_literal,
        mark_blocks: None,
    },
    semicolons: Semicolons::Required,
    gaps: Gaps::new(&[]),
    is_overload: None,
    quirks: Quirks {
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
    is_whole_name: is_whole_with_sigil,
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

/// The folders of the project's packages, by name.
struct Packages(HashMap<String, Vec<RelPath>>);

fn may_define(it: &Occurrence) -> bool {
    // A constructor is named after its class, as `Cart.empty()` is.
    let is_constructor =
        it.before.ends_with('.') && it.after.starts_with('(') && !it.before.contains(['=', '(']);
    let is_use = it.after.starts_with(['.', '>']) || it.before.ends_with(['(', '<']);
    is_constructor
        || it.before.starts_with("extension type")
        || !is_use && (it.before.ends_with('?') || !it.is_in_expression())
}

/// Gives `operator ==` its whole name.
#[allow(clippy::ptr_arg, reason = "the hook's type is fixed")]
fn name_operators(symbols: &mut Vec<RawSymbol>, text: &str) {
    for symbol in symbols
        .iter_mut()
        .filter(|it| it.name == "operator" && it.kind == Kind::Method)
    {
        let rest = &text[symbol.name_offset..];
        symbol.name = rest
            .split('(')
            .next()
            .unwrap_or(rest)
            .split_whitespace()
            .join(" ");
    }
}

fn read_literal(lexer: &mut Lexer) -> bool {
    let prefix = usize::from(lexer.peek(0) == b'r');
    let rest = &lexer.rest()[prefix..];
    let quoted = match rest {
        [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => Quoted::block(&rest[..3]),
        [b'"' | b'\'', ..] => Quoted::line(&rest[..1]),
        _ => return lexer.c_comment(true),
    };
    let quoted = if prefix == 1 {
        quoted.raw()
    } else {
        quoted.with(&[b"${"])
    };
    lexer.string(prefix + quoted.close.len(), quoted)
}

fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    let Some(uri) = import.literal() else {
        return Resolved::Unresolved;
    };
    match uri.split_once(':') {
        Some(("package", path)) => {
            let (name, path) = path.split_once('/').unwrap_or((path, ""));
            let packages = files.memo(&RelPath::default(), || packages(files));
            let folder = match packages.0.get(name).map(Vec::as_slice) {
                None => return Resolved::External(name.to_owned()),
                Some([only]) => Some(only),
                Some(several) => several.iter().rfind(|it| from.is_within(it)),
            };
            Resolved::file(folder.and_then(|it| files.find(it, &format!("lib/{path}"))))
        }
        Some(_) => Resolved::External(uri.to_owned()),
        None => Resolved::file(files.find(&from.parent(), uri)),
    }
}

fn packages(files: &Files) -> Packages {
    let named = |manifest: &RelPath| {
        let text = files.manifest(&manifest.parent(), "pubspec.yaml")?;
        let name = text.lines().find_map(|it| it.strip_prefix("name:"))?;
        Some((identifiers(name).next()?.to_owned(), manifest.parent()))
    };
    Packages(
        files
            .ending_with("pubspec.yaml")
            .into_iter()
            .filter_map(named)
            .into_group_map(),
    )
}
