//! Go. Imports are resolved through `go.mod`, its `replace` lines and `go.work`, and each leads to
//! all of a package's files.

use std::ffi::OsStr;

use vfs::RelPath;

use super::go_testing;
use crate::call_syntax::CallSyntax;
use crate::grammar::{Gap, Gaps, Grammar, Quirks, Semicolons, plain_import, query};
use crate::import::Import;
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lexical::{Lexicon, Quote, Special};
use crate::prefilter::{Occurrence, is_whole_word};
use crate::resolve::{Files, Resolved, folders_above, join};

pub static GO: Language = Language {
    name: "Go",
    file_types: &[FileType::new(Some("go"), &["go"], &GRAMMAR)],
    definition_keywords: &[],
    may_define,
    content: Content::Code(&RULES),
};

static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_go::LANGUAGE.into(),
    symbols: query!("go/symbols"),
    imports: query!("go/imports"),
    usages: query!("go/usages"),
    read_import: plain_import,
    wrappers: &["type_declaration", "const_declaration", "var_declaration"],
    attributes: &[],
    non_code: &[
        "comment",
        "interpreted_string_literal",
        "raw_string_literal",
        "rune_literal",
    ],
    lexicon: &Lexicon {
        line_comment: "//",
        quotes: &[
            Quote::line("\""),
            Quote {
                has_escapes: false,
                ..Quote::block("`")
            },
        ],
        special: &[Special::Characters],
        layout: None,
    },
    semicolons: Semicolons::Optional,
    gaps: Gaps::new(&[GAPS]),
    is_overload: None,
    quirks: Quirks::NONE,
};

#[rustfmt::skip]
const GAPS: &[Gap] = &[
    // `new` takes a value too, and both names may be redefined.
    Gap::new(r"\b(?:new|make)\((\**(?:\[|<-|(?:chan|func|interface|map|struct)\b){ROUND})\)", "_"),
    Gap::new(r"\b(new|make)\(", "_"),
    // The last item of a group needs no terminator.
    Gap::new(r"\b(?:const|var)\s*\({ROUND}[^\s;(][ \t]*([ \t])\)", ";"),
    Gap::lossy(r"\b(?:const|var)\s*\((?:{ROUND}[;\n])?((?:[^;\n()]|\({ROUND}\))+)\)", ""),
    // Methods have type parameters.
    Gap::new(r"^func\s*\({ROUND}\)\s*\w+(\[{SQUARE}\])\(", ""),
];

static RULES: CodeRules = CodeRules {
    implicit_self: false,
    folder_scope: true,
    unscoped_variants: false,
    is_code_in_string: |_, _| false,
    is_whole_name: is_whole_word,
    calls: CallSyntax::USUAL,
    linkage: None,
    resolver: Some(Resolver {
        resolve,
        word_in_importers,
        bound_names: Import::last_name,
        imports_assets: false,
        also_imports: |_| false,
        declarations: None,
        may_lead_to: |_, _, _, _| false,
        folder_module: None,
        runs_parents: false,
        untied: |_, _| None,
    }),
    foreign_users: ForeignUsers {
        extensions: &["s", "templ", "tmpl", "gohtml", "y"],
        interpreters: &[],
        need_no_import: false,
    },
    tests: Some(go_testing::TESTS),
};

fn may_define(it: &Occurrence) -> bool {
    let is_use = it.after.starts_with('.') || it.before.ends_with(['*', '&', ']', ':']);
    !is_use && !it.is_in_expression()
}

fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    let Some(path) = import.literal() else {
        return Resolved::Unresolved;
    };
    let in_module = |(name, root): &(String, RelPath)| {
        let rest = path.strip_prefix(name)?;
        let is_whole_name = rest.is_empty() || rest.starts_with('/');
        is_whole_name.then(|| (name.len(), join(root, &format!(".{rest}"))))
    };
    let modules = files.memo(&from.parent(), || modules(files, from));
    let folder = match modules.iter().filter_map(in_module).max() {
        Some((_, folder)) => folder,
        None if path.starts_with('.') => join(&from.parent(), path),
        None if may_be_own_package(files, from, path) => return Resolved::Unresolved,
        None => return Resolved::External(path.to_owned()),
    };
    let mut package = folder.map_or(Vec::new(), |folder| files.inside(&folder, ".go"));
    package.retain(|file| !file.as_bytes().ends_with(b"_test.go"));
    match package.is_empty() {
        true => Resolved::Unresolved,
        false => Resolved::Files(package),
    }
}

/// Returns whether a path that no `go.mod` accounts for ends with a folder of the project's Go files.
fn may_be_own_package(files: &Files, from: &RelPath, path: &str) -> bool {
    let is_standard = !path.split('/').next().unwrap_or(path).contains('.');
    let is_required = || {
        let manifest = folders_above(from).find_map(|it| files.manifest(&it, "go.mod"));
        manifest.is_some_and(|it| {
            let modules = directives(&it, "require");
            modules.iter().any(|words| path.starts_with(words[0]))
        })
    };
    let folder = path.rsplit('/').next().unwrap_or(path);
    !is_standard && files.has_folder_ending_with(folder, ".go") && !is_required()
}

/// An import ends with the package's folder, except at a module's root, which `go.mod` names.
fn word_in_importers<'a>(files: &Files, file: &'a RelPath) -> Option<&'a OsStr> {
    let folder = file.as_path().parent()?.file_name();
    folder.filter(|_| files.find(&file.parent(), "go.mod").is_none())
}

/// Returns the names and folders of the project's modules that `from` can import.
fn modules(files: &Files, from: &RelPath) -> Vec<(String, RelPath)> {
    let named = |root: RelPath| {
        let manifest = files.manifest(&root, "go.mod")?;
        let name = directives(&manifest, "module").first()?[0];
        Some((name.to_owned(), root))
    };
    let nearest = |name| folders_above(from).find_map(|it| Some((files.manifest(&it, name)?, it)));
    let mut modules = Vec::new();
    for (manifest, folder) in ["go.mod", "go.work"].into_iter().filter_map(nearest) {
        modules.extend(named(folder.clone()));
        for words in directives(&manifest, "use") {
            modules.extend(join(&folder, words[0]).and_then(named));
        }
        for words in directives(&manifest, "replace") {
            if let [module, .., "=>", target] = words[..]
                && target.starts_with('.')
            {
                modules.extend(join(&folder, target).map(|root| (module.to_owned(), root)));
            }
        }
    }
    modules
}

/// Returns the words of each `keyword` directive, whether it is on its own line or in a bracketed
/// block. Each directive has at least one word.
fn directives<'a>(manifest: &'a str, keyword: &str) -> Vec<Vec<&'a str>> {
    let mut found = Vec::new();
    let mut block = None;
    for line in manifest.lines() {
        let words = line.split("//").next().unwrap_or(line).split_whitespace();
        let words: Vec<_> = words.map(|word| word.trim_matches('"')).collect();
        match (block, &words[..]) {
            (_, [opened, "("]) => block = Some(*opened),
            (_, [")"]) => block = None,
            (Some(opened), [_, ..]) if opened == keyword => found.push(words),
            (None, [first, _, ..]) if *first == keyword => found.push(words[1..].to_vec()),
            _ => {}
        }
    }
    found
}
