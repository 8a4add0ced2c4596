//! Swift. An import names a module, so a file is linked to those that declare the names it uses.

mod testing;

use vfs::RelPath;

use crate::call_syntax::{CallSyntax, takes_block};
use crate::declarations::DeclarationRules;
use crate::grammar::{Gap, Gaps, Grammar, Quirks, Semicolons, plain_import, query};
use crate::import::{Import, Role};
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lexical::{Dialect, Lexer, Quoted, trailing_word};
use crate::namespaces::{declares, names_after};
use crate::prefilter::is_whole_with_sigil;
use crate::resolve::{Files, Resolved, folders_above};

pub static SWIFT: Language = Language {
    name: "Swift",
    file_types: &[FileType::new(Some("swift"), &["swift"], &GRAMMAR).run_by(&["swift"])],
    definition_keywords: &[],
    may_define: |it| {
        it.before.is_empty() || it.comes_after("func class struct enum actor protocol extension typealias associatedtype macro case let var") || it.after.starts_with(['(', '?', '<']) && !it.before.contains(['=', '.', '('])
    },
    content: Content::Code(&RULES),
};

static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_swift::LANGUAGE.into(),
    symbols: query!("swift/symbols"),
    imports: query!("swift/imports"),
    usages: query!("swift/usages"),
    read_import: plain_import,
    wrappers: &[],
    attributes: &[],
    non_code: &[
        "comment",
        "multiline_comment",
        "line_str_text",
        "multi_line_str_text",
        "raw_str_part",
        "raw_str_end_part",
        "regex_literal",
    ],
    lexicon: &Dialect {
        read_literal,
        mark_blocks: None,
    },
    semicolons: Semicolons::Optional,
    gaps: Gaps::new(&[GAPS]),
    is_overload: None,
    quirks: Quirks::NONE,
};

#[rustfmt::skip]
const GAPS: &[Gap] = &[
    Gap::new(r"\bin\s+(try)\s", ""),
    // The empty tuple is a value, and a diagnostic may be among a type's members.
    Gap::lossy(r"[(,:=]\s*(\(\))\s*[,)\n]", "v"),
    Gap::lossy(r"^[ \t]*(#(?:error|warning)\({ROUND}\))", ""),
];

static RULES: CodeRules = CodeRules {
    tests: Some(testing::TESTS),
    implicit_self: true,
    folder_scope: false,
    unscoped_variants: false,
    is_code_in_string: |_, _| false,
    is_whole_name: is_whole_with_sigil,
    calls: CallSyntax {
        is_bare_call: takes_block,
        constructors: &["init"],
        ..CallSyntax::USUAL
    },
    linkage: None,
    resolver: Some(Resolver {
        resolve,
        word_in_importers: |_, _| None,
        bound_names: Import::last_name,
        imports_assets: false,
        also_imports: |_| false,
        declarations: Some(&DECLARED),
        may_lead_to: |_, _, _, _| false,
        folder_module: None,
        runs_parents: false,
        untied: |_, _| Some("Swift ties no import to a file, so links follow declared names"),
    }),
    foreign_users: ForeignUsers {
        extensions: &["m", "mm", "storyboard", "xib"],
        interpreters: &[],
        need_no_import: true,
    },
};

static DECLARED: DeclarationRules = DeclarationRules {
    endings: &[".swift"],
    namespaces: |file, _| module_folders(file).map(|it| name_of(&it)).collect(),
    names: |_, text| {
        let types = "class struct enum actor protocol typealias macro";
        names_after(text, types, "func let var", |before| {
            !before.starts_with([' ', '\t'])
        })
    },
};

/// Yields the folders above `file` that lie directly in a `Sources` or a `Tests`.
fn module_folders(file: &RelPath) -> impl Iterator<Item = RelPath> {
    folders_above(file).filter(|it| matches!(it.parent().file_name(), b"Sources" | b"Tests"))
}

fn name_of(folder: &RelPath) -> String {
    String::from_utf8_lossy(folder.file_name()).into_owned()
}

/// All files outside a package's modules, such as those of an Xcode project, are taken for one module.
fn module_of(files: &Files, file: &RelPath) -> String {
    let is_in_package = |it: &RelPath| files.find(&it.parent().parent(), "Package.swift").is_some();
    name_of(&module_folders(file).find(is_in_package).unwrap_or_default())
}

/// The modules whose names one file can use, its own first.
struct Visible(Vec<String>);

fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    if import.role == Role::Import {
        return match files.has_namespace(&DECLARED, &import.path) {
            true => Resolved::NOTHING,
            false => Resolved::External(import.path.clone()),
        };
    }
    let visible = files.memo(from, || {
        let (imports, mut modules) = (files.imports(from), vec![module_of(files, from)]);
        let imported = imports.iter().filter(|it| it.role == Role::Import);
        modules.extend(imported.map(|it| it.path.clone()).chain([String::new()]));
        Visible(modules)
    });
    let mut found = visible.0.iter().map(|module| {
        files.declaring(&DECLARED, &import.path, |file, _| {
            module_of(files, file) == *module && declares(files, file, &import.path)
        })
    });
    let found = found
        .find(|it| !it.is_empty())
        .filter(|it| !it.contains(from));
    Resolved::Files(found.unwrap_or_default())
}

fn read_literal(lexer: &mut Lexer) -> bool {
    if lexer.c_comment(true) {
        return true;
    }
    let hashes = &lexer.rest()[..lexer.count(0, |it| it == b'#')];
    let mark: &[u8] = match &lexer.rest()[hashes.len()..] {
        [b'"', b'"', b'"', b'\r' | b'\n' | b' ', ..] => b"\"\"\"",
        [b'"', ..] => b"\"",
        [b'/', ..] if !hashes.is_empty() => b"/",
        [b'/', ..] if starts_regex(lexer) => return lexer.string(1, Quoted::line(b"/")),
        [b'`', ..] if hashes.is_empty() => return lexer.quoted_name(),
        _ => return !hashes.is_empty() && lexer.keep(hashes.len()),
    };
    let (close, escape) = ([mark, hashes].concat(), [b"\\", hashes].concat());
    let interpolation = [&escape[..], b"("].concat();
    let quoted = Quoted {
        spans_lines: mark != b"\"",
        escape: &escape,
        ..Quoted::line(&close)
    };
    lexer.string(close.len(), quoted.with(&[&interpolation]))
}

fn starts_regex(lexer: &Lexer) -> bool {
    let before = lexer.before();
    (before.last().is_some_and(|it| b"(,=:[\n".contains(it)) || trailing_word(before) == b"return")
        && !b" ),=".contains(&lexer.peek(1))
        && lexer.text[lexer.at + 1..lexer.line_end()].contains(&b'/')
}
