//! Java. An imported class is in the folders that its package names, under some source root.

use itertools::Itertools;
use vfs::RelPath;

use super::{jvm, packages};
use crate::call_syntax::{CallSite, CallSyntax, is_unassigned_word, takes_block};
use crate::grammar::{Gap, Gaps, Grammar, Quirks, Semicolons, plain_import, query};
use crate::import::{Import, Role};
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lexical::{Lexicon, Quote, Special};
use crate::prefilter::{Occurrence, is_whole_with_sigil};
use crate::resolve::{Files, Resolved, folders_above};

pub static JAVA: Language = Language {
    name: "Java",
    file_types: &[FileType::new(Some("java"), &["java"], &GRAMMAR)],
    definition_keywords: &[],
    may_define,
    content: Content::Code(&RULES),
};

static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_java::LANGUAGE.into(),
    symbols: query!("java/symbols"),
    imports: query!("java/imports"),
    usages: query!("java/usages"),
    read_import: plain_import,
    wrappers: &["field_declaration", "constant_declaration"],
    attributes: &[],
    non_code: &[
        "line_comment",
        "block_comment",
        "string_literal",
        "character_literal",
    ],
    lexicon: &Lexicon {
        line_comment: "//",
        quotes: &[Quote::block("\"\"\""), Quote::line("\"")],
        special: &[Special::Characters],
        layout: None,
    },
    semicolons: Semicolons::Required,
    gaps: Gaps::new(&[GAPS]),
    is_overload: None,
    quirks: Quirks::NONE,
};

#[rustfmt::skip]
const GAPS: &[Gap] = &[
    // Patterns may be qualified, `final`, or several to a case.
    Gap::new(r"(?:\binstanceof|\bcase|[(,])\s*((?:\w+\.)+)[A-Z]\w*\s*(?:<{ANGLE}>)?\(", ""),
    Gap::new(r"(?:\bcase|[(,])\s*(final)\s", ""),
    Gap::new(r"\bcase\s+((?:[\w.]+(?:<{ANGLE}>)?(?:\[\])*(?:\s+_|\s*\({ROUND}\))\s*,\s*)+)", ""),
    Gap::new(r"\bimport\s+(module)\s+\w", ""),
    // Statements may precede a constructor's call.
    Gap::new(r"[;}]\s*(super|this)\s*\(", "_"),
    // Types have annotations in more places.
    Gap::new(r"((?:@[\w.]+(?:\({ROUND}\))?\s*)+)(?:\.\.\.|\[)", ""),
    Gap::new(r"\.\s*((?:@[\w.]+(?:\({ROUND}\))?\s+)+)", ""),
    Gap::new(r"(\\u+[0-9a-fA-F]{4})", "_"),
    Gap::new(r"\b(0)_", "1"),
];

/// Kotlin and Scala follow these too, since the three use each other's classes.
pub(super) static RULES: CodeRules = CodeRules {
    implicit_self: true,
    folder_scope: false,
    unscoped_variants: false,
    is_code_in_string: |_, _| false,
    is_whole_name: is_whole_with_sigil,
    calls: CallSyntax {
        is_bare_call,
        ..CallSyntax::USUAL
    },
    linkage: None,
    resolver: Some(Resolver {
        resolve,
        word_in_importers: |_, file| file.as_path().file_stem().filter(|_| is_java(file)),
        bound_names: Import::last_name,
        imports_assets: false,
        also_imports: |_| false,
        declarations: Some(&packages::DECLARED),
        may_lead_to: |_, _, _, _| false,
        folder_module: None,
        runs_parents: false,
        untied: |_, file| (!is_java(file)).then_some(packages::UNTIED),
    }),
    foreign_users: ForeignUsers {
        extensions: &["groovy", "gradle", "clj", "cljc", "jsp", "aj"],
        interpreters: &[],
        need_no_import: true,
    },
    tests: Some(jvm::TESTS),
};

fn may_define(it: &Occurrence) -> bool {
    let is_use = it.after.starts_with(['.', '>', ')']) || it.before.ends_with(['(', '<', '@']);
    !is_use && !it.is_in_expression()
}

fn is_java(file: &RelPath) -> bool {
    file.as_bytes().ends_with(b".java")
}

fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    if let Some(resolved) = packages::resolve(files, from, import) {
        return resolved;
    }
    match import.role {
        Role::Import => imported(files, from, import),
        Role::Mention => mentioned(files, from, &import.path),
        _ => Resolved::NOTHING,
    }
}

fn imported(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    let parts: Vec<_> = import.path.split('.').map(str::trim).collect();
    let is_class = |part: &&str| part.starts_with(char::is_uppercase);
    let (package, classes) = parts.split_at(parts.iter().position(is_class).unwrap_or(parts.len()));
    let folder = package.join("/");
    if let Some(class) = classes.first() {
        let mut candidates = files.ending_with(&format!("{folder}/{class}.java"));
        if candidates.is_empty() {
            // The compiler does not insist that folders follow packages.
            let declares = |it: &Import| it.role == Role::Package && it.path == package.join(".");
            candidates = files.ending_with(&format!("{class}.java"));
            candidates.retain(|file| files.imports(file).iter().any(declares));
        }
        if !candidates.is_empty() {
            return Resolved::file(closest(&candidates, from));
        }
    }
    let is_in_project = folder.is_empty() || files.has_folder_ending_with(&folder, ".java");
    match (is_in_project, classes) {
        // The classes that `import package.*` brings in are found where they are mentioned.
        (true, []) => Resolved::NOTHING,
        (true, _) => Resolved::Unresolved,
        (false, _) => Resolved::External(package.join(".")),
    }
}

/// Resolves a class that is used without an import, from the file's own package or a starred one.
fn mentioned(files: &Files, from: &RelPath, class: &str) -> Resolved {
    let imports = files.imports(from);
    let names_class = |it: &Import| it.path.rsplit('.').next() == Some(class);
    if (imports.iter()).any(|it| it.role == Role::Import && names_class(it)) {
        return Resolved::NOTHING;
    }
    let name = format!("{class}.java");
    let is_package = |it: &&Import| it.role == Role::Package || it.member.as_deref() == Some("*");
    let in_package = |package: &Import| {
        let path = format!("{}/{name}", package.path.replace('.', "/"));
        closest(&files.ending_with(&path), from)
    };
    let sibling = files.find(&from.parent(), &name);
    Resolved::file(sibling.or_else(|| imports.iter().filter(is_package).find_map(in_package)))
}

/// Returns the candidate that shares the most folders with `from`, unless two tie.
fn closest(candidates: &[&RelPath], from: &RelPath) -> Option<RelPath> {
    let shared = |it: &&&RelPath| folders_above(from).filter(|at| it.is_within(at)).count();
    match candidates.iter().max_set_by_key(shared)[..] {
        [&only] => Some(only.clone()),
        _ => None,
    }
}

/// Scala needs no brackets, and Kotlin none before a lambda.
fn is_bare_call(it: &CallSite) -> bool {
    match it.path.as_path().extension().and_then(|it| it.to_str()) {
        Some("java") => false,
        Some("kt" | "kts") => takes_block(it),
        _ => is_unassigned_word(it),
    }
}
