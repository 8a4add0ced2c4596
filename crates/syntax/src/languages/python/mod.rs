//! Python. Imports are resolved through packages, namespace packages and relative paths.

mod indentation;
mod testing;

use vfs::RelPath;

use crate::call_syntax::CallSyntax;
use crate::grammar::{Gap, Gaps, Grammar, Quirks, Semicolons, plain_import, query};
use crate::import::Import;
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lexical::{Interpolation, Lexicon, Quote};
use crate::prefilter::{Occurrence, identifiers, is_whole_word};
use crate::resolve::{Files, Resolved, folders_above, join};

pub static PYTHON: Language = Language {
    name: "Python",
    file_types: &[
        FileType::new(Some("python"), &["py", "pyi", "pyw"], &GRAMMAR)
            .named(&["SConstruct", "SConscript"])
            .run_by(&["python", "pypy", "uv"]),
    ],
    definition_keywords: &["def", "class", "type"],
    may_define,
    content: Content::Code(&RULES),
};

static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_python::LANGUAGE.into(),
    symbols: query!("python/symbols"),
    imports: query!("python/imports"),
    usages: query!("python/usages"),
    read_import: plain_import,
    wrappers: &["decorated_definition"],
    attributes: &[],
    non_code: &["comment", "string_content"],
    lexicon: &Lexicon {
        line_comment: "#",
        quotes: &[
            Quote::block("\"\"\"").with(Interpolation::Format),
            Quote::block("'''").with(Interpolation::Format),
            Quote::line("\"").with(Interpolation::Format),
            Quote::line("'").with(Interpolation::Format),
        ],
        special: &[],
        layout: Some(indentation::check),
    },
    semicolons: Semicolons::Optional,
    gaps: Gaps::new(&[GAPS]),
    is_overload: Some(|_, header| {
        header.contains('@') && identifiers(header).any(|it| it == "overload")
    }),
    quirks: Quirks {
        guard: indentation::guard,
        ..Quirks::NONE
    },
};

#[rustfmt::skip]
const GAPS: &[Gap] = &[
    // Type parameters have defaults.
    Gap::new(r"\b(?:class|def|type)\s+\w+\s*\[({SQUARE}={SQUARE})\]", "_"),
    Gap::new(r"\b(lazy)[ \t]+(?:import|from)\b", "a;"),
    // Any expression can be unpacked, in a comprehension too.
    Gap::new(r"(?:[=,\[]|\b(?:in|return|yield))[ \t]*(\*)[ \t]*[^\s*,)]", "-"),
    Gap::new(r"\{\s*(\*\*)[^{}]*\bfor\b", ""),
];

static RULES: CodeRules = CodeRules {
    implicit_self: false,
    folder_scope: false,
    unscoped_variants: false,
    is_code_in_string: |_, _| false,
    is_whole_name: is_whole_word,
    calls: CallSyntax::USUAL,
    linkage: None,
    resolver: Some(Resolver {
        resolve,
        word_in_importers: |_, file| file.as_path().file_stem().filter(|it| *it != "__init__"),
        bound_names: Import::last_name,
        imports_assets: false,
        also_imports: |_| false,
        declarations: None,
        may_lead_to: |_, _, _, _| false,
        folder_module: Some("__init__"),
        runs_parents: true,
        untied: |_, _| None,
    }),
    foreign_users: ForeignUsers {
        extensions: &["ipynb", "pyx", "pxd", "pxi", "sage", "qmd", "rpy"],
        interpreters: &[],
        need_no_import: false,
    },
    tests: Some(testing::TESTS),
};

fn may_define(it: &Occurrence) -> bool {
    let starts_statement = it.before.is_empty() || it.before.ends_with(['=', ';', ':']);
    starts_statement && (it.is_assigned() || it.after.starts_with(':'))
}

fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    let written = import.path.replace(' ', "");
    let dotted = written.trim_start_matches('.');
    let path = dotted.replace('.', "/");
    let find_in = |root: &RelPath| {
        let member = import.member.as_ref();
        let submodule = member.and_then(|it| module(files, root, &format!("./{path}/{it}")));
        submodule.or_else(|| module(files, root, &path))
    };
    if let Some(levels_up) = (written.len() - dotted.len()).checked_sub(1) {
        let package = folders_above(from).nth(levels_up);
        return Resolved::file(package.as_ref().and_then(find_in));
    }
    let top = dotted.split('.').next().unwrap_or(dotted);
    for root in search_roots(files, from) {
        let file = find_in(&root);
        if file.is_some() || module(files, &root, top).is_some() {
            return Resolved::file(file);
        }
    }
    let member = import.member.iter().map(|it| format!("{path}/{it}"));
    match member
        .chain([path.clone()])
        .any(|it| is_under_other_root(files, &it))
    {
        true => Resolved::Unresolved,
        false => Resolved::External(top.to_owned()),
    }
}

/// Returns whether the module would be found if some other folder of the project were on `sys.path`.
fn is_under_other_root(files: &Files, path: &str) -> bool {
    [format!("{path}.py"), format!("{path}/__init__.py")]
        .iter()
        .any(|ending| {
            files.ending_with(ending).iter().any(|file| {
                let root = folders_above(file).nth(ending.matches('/').count());
                root.is_some_and(|it| files.find(&it, "__init__.py").is_none())
            })
        })
}

fn module(files: &Files, root: &RelPath, path: &str) -> Option<RelPath> {
    let mut endings = ["/__init__.py", "/__init__.pyi", ".py", ".pyi"].iter();
    endings.find_map(|ending| files.find(root, &format!("./{path}{ending}")))
}

/// Returns the likely `sys.path`: the folder above the file's top package, then each enclosing
/// project's folder and its `src`.
fn search_roots(files: &Files, from: &RelPath) -> Vec<RelPath> {
    let has = |folder: &RelPath, names: &[&str]| files.find_first(folder, names).is_some();
    let mut roots = Vec::from_iter(folders_above(from).find(|it| !has(it, &["__init__.py"])));
    for folder in folders_above(from) {
        if folder.is_root() || has(&folder, &["pyproject.toml", "setup.py", "setup.cfg"]) {
            roots.extend([".", "src"].iter().filter_map(|it| join(&folder, it)));
        }
    }
    roots
}
