//! C and C++.

mod branches;
mod cpp;
mod directives;
mod excerpts;
mod gaps;
mod headers;
mod lexer;
mod parser;
mod resolve;
mod skeleton;
mod statements;
mod testing;
mod tokens;

use vfs::RelPath;

use self::parser::Dialect;
use crate::call_syntax::CallSyntax;
use crate::import::Import;
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Linkage, Resolver};
use crate::prefilter::{Occurrence, is_identifier, is_whole_word};

pub static C: Language = Language {
    name: "C",
    file_types: &[FileType::new(Some("c"), &["c"], &Dialect::C)],
    definition_keywords: &["define"],
    may_define: |it| may_define(it, !has_parameters(it)),
    content: Content::Code(&RULES),
};

pub static CPP: Language = Language {
    name: "C++",
    file_types: &[
        FileType::new(Some("cpp"), &["cc", "cpp", "cxx", "c++"], &Dialect::Cpp),
        FileType::new(Some("cpp"), &["hh", "hpp", "hxx"], &Dialect::Cpp),
        FileType::new(None, &["h++", "ipp", "tcc", "cu", "cuh"], &Dialect::Cpp),
        FileType::new(Some("c"), &["h"], &Dialect::Detected),
        // `.C` means C++ on Unix, but C on systems that wrote every name in capitals.
        FileType::new(None, &["C"], &Dialect::Detected),
    ],
    definition_keywords: &["define"],
    // Methods are often defined on indented lines, which C's functions hardly ever are.
    may_define: |it| may_define(it, false),
    content: Content::Code(&RULES),
};

static RULES: CodeRules = CodeRules {
    implicit_self: true,
    folder_scope: false,
    unscoped_variants: true,
    is_code_in_string: |_, _| false,
    is_whole_name: is_whole_word,
    calls: CallSyntax::USUAL,
    linkage: Some(Linkage {
        keywords: &[
            "defined", "for", "if", "return", "sizeof", "switch", "typeof", "while",
        ],
        is_private,
    }),
    resolver: Some(Resolver {
        resolve: resolve::resolve,
        word_in_importers: |_, file| file.as_path().file_name(),
        bound_names: Import::last_name,
        imports_assets: true,
        also_imports: |_| false,
        declarations: None,
        may_lead_to: |_, _, _, _| false,
        folder_module: None,
        runs_parents: false,
        untied: |_, _| None,
    }),
    foreign_users: ForeignUsers {
        extensions: &[
            "m", "mm", "s", "asm", "inc", "inl", "def", "tpp", "txx", "ixx", "cppm", "ino", "hip",
            "cl", "metal", "y", "yy", "l", "ll", "i", "pyx", "pxd", "swift", "zig", "xs",
        ],
        interpreters: &[],
        need_no_import: false,
    },
    tests: Some(testing::TESTS),
};

/// `assume_call` says to take an indented `name(` for a call, even if no `;` ends its line.
fn may_define(it: &Occurrence, assume_call: bool) -> bool {
    let is_argument = it.is_in_brackets() && !it.before.ends_with(['*', '&', '{']);
    let is_statement = it.before.is_empty()
        && it.after.starts_with('(')
        && !it.line.ends_with('{')
        && (assume_call || it.line.ends_with(';'));
    let precedes_variable = it.after.starts_with(char::is_lowercase)
        && !it.after.starts_with("final")
        && !it.after.starts_with("asm");
    let is_type = it.after.starts_with('*') || precedes_variable;
    let is_in_body = it.is_indented && (is_argument && !it.line.contains("enum") || is_statement);
    // `TEST(Cart, Sums) {` defines `Sums`.
    let is_named_by_macro = it.before.split_once('(').is_some_and(|(callee, _)| {
        callee.chars().all(is_identifier)
            && headers::is_defining_macro(callee)
            && !it.line.ends_with([';', ','])
    });
    is_named_by_macro || !is_type && !is_in_body && !it.is_in_expression()
}

/// Returns whether the brackets after the name open with a type and a name.
fn has_parameters(it: &Occurrence) -> bool {
    let inside = it.after.trim_start_matches('(');
    let rest = inside.trim_start_matches(is_identifier).strip_prefix(' ');
    inside.starts_with("void)")
        || rest.is_some_and(|it| it.starts_with(|c| c == '*' || is_identifier(c)))
}

/// A function is private if it is `static`, in a file that is not a header.
fn is_private(file: &RelPath, before_name: &str) -> bool {
    let extension = file.as_path().extension().unwrap_or_default();
    extension.as_encoded_bytes().starts_with(b"c")
        && before_name.split_whitespace().any(|word| word == "static")
}
