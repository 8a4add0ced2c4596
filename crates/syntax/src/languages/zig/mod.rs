//! Zig. An import is a relative path, or the name that `build.zig` gives a module.

mod testing;

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use vfs::RelPath;

use crate::call_syntax::CallSyntax;
use crate::grammar::{Gap, Gaps, Grammar, Quirks, Semicolons, plain_import, query};
use crate::import::Import;
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lexical::{Dialect, Lexer, Quoted};
use crate::prefilter::is_whole_word;
use crate::resolve::{Files, Resolved, folders_above};

pub static ZIG: Language = Language {
    name: "Zig",
    file_types: &[FileType::new(Some("zig"), &["zig"], &GRAMMAR)],
    definition_keywords: &["fn", "const", "var"],
    may_define: |it| {
        it.before.contains("@\"")
            || (it.before.is_empty() || it.before.ends_with([',', '{']))
                && !it.after.starts_with(['.', '('])
    },
    content: Content::Code(&RULES),
};

static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_zig::LANGUAGE.into(),
    symbols: query!("zig/symbols"),
    imports: query!("zig/imports"),
    usages: query!("zig/usages"),
    read_import: plain_import,
    wrappers: &[],
    attributes: &[],
    non_code: &["comment", "string", "multiline_string", "character"],
    lexicon: &Dialect {
        read_literal,
        mark_blocks: None,
    },
    semicolons: Semicolons::Required,
    gaps: Gaps::new(&[GAPS]),
    is_overload: None,
    quirks: Quirks::NONE,
};

#[rustfmt::skip]
const GAPS: &[Gap] = &[
    // A container may be empty.
    Gap::lossy(r"\b((?:(?:packed|extern)\s+)?(?:struct|union|enum|opaque)\s*(?:\({ROUND}\))?\s*\{\s*\})", "u8").everywhere(),
    // These are no longer keywords.
    Gap::new(r"\b(async|await|usingnamespace)\s*[:=,.(;)]", "_"),
    // Clobbers are a struct.
    Gap::new(r"\basm\b[^;]*?:\s*(\.\{{CURLY}\})\s*\)", ""),
];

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
        bound_names: Import::assigned_names,
        imports_assets: true,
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

/// The groups are the variable that holds a module, the module's name, and its root file.
static MODULE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?:(\w+)\s*=\s*\w+\.(?:create|add)Module\(|addModule\()\s*(?:"([^"]+)")?[^;]*?root_source_file\s*=[^";]*"([^"]+)""#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Matches `addImport("name", variable)`, and `.{ .name = "name", .module = variable }`.
static NAMING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#""([^"\n]+)"\s*,\s*(?:\.module\s*=\s*)?(\w+)\s*,?\s*[)}]"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// The root file of each module that one `build.zig` names.
struct Modules(HashMap<String, String>);

fn read_literal(lexer: &mut Lexer) -> bool {
    match lexer.rest() {
        [b'/', b'/', ..] => lexer.line_comment(),
        [b'\\', b'\\', ..] => lexer.keep(2) && lexer.line_comment(),
        [b'"', ..] => lexer.string(1, Quoted::line(b"\"")),
        [b'\'', ..] => lexer.character(),
        _ => false,
    }
}

fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    let Some(name) = import.literal() else {
        return Resolved::Unresolved;
    };
    if name.contains('.') {
        return Resolved::file(files.find(&from.parent(), name));
    }
    let in_build = |folder: RelPath| {
        files.find(
            &folder,
            files
                .memo(&folder, || modules(files, &folder))
                .0
                .get(name)?,
        )
    };
    match folders_above(from).find_map(in_build) {
        Some(root) => Resolved::Files(vec![root]),
        None if matches!(name, "std" | "builtin")
            || files.ending_with(&format!("{name}.zig")).is_empty() =>
        {
            Resolved::External(name.to_owned())
        }
        None => Resolved::Unresolved,
    }
}

fn modules(files: &Files, folder: &RelPath) -> Modules {
    let (script, mut roots) = (
        files.manifest(folder, "build.zig").unwrap_or_default(),
        HashMap::new(),
    );
    for module in MODULE.captures_iter(&script) {
        let variable = module.get(1).map(|it| it.as_str());
        let namings = NAMING.captures_iter(&script).map(|it| it.extract().1);
        let given = namings.filter_map(|[name, own]| (Some(own) == variable).then_some(name));
        let names = given.chain(module.get(2).map(|it| it.as_str()));
        roots.extend(names.map(|name| (name.to_owned(), module[3].to_owned())));
    }
    Modules(roots)
}
