//! Bash and the POSIX shell. A script imports what it sources, and mentions the scripts that it runs.

mod lexer;

use vfs::RelPath;

use self::lexer::{mark_blocks, read_literal};
use crate::grammar::{Gaps, Grammar, Quirks, Semicolons, plain_import, query};
use crate::import::{Import, Role};
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lexical::Dialect;
use crate::prefilter::is_whole_with_sigil;
use crate::resolve::{Files, Resolved, folders_above};
use crate::symbol::{Kind, RawSymbol};

pub static SHELL: Language = Language {
    name: "Shell",
    file_types: &[FileType::new(
        Some("shellscript"),
        &["sh", "bash", "ksh", "ebuild"],
        &GRAMMAR,
    )
    .named(&[
        ".bashrc",
        ".bash_profile",
        ".bash_aliases",
        ".bash_logout",
        ".profile",
        ".envrc",
        "PKGBUILD",
        "APKBUILD",
    ])
    .run_by(&["sh", "bash", "dash", "ash", "ksh", "mksh"])],
    definition_keywords: &["function"],
    may_define: |it| it.after.starts_with(['(', '=', '+']) || it.comes_after("function"),
    content: Content::Code(&RULES),
};

static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_bash::LANGUAGE.into(),
    symbols: query!("shell/symbols"),
    imports: query!("shell/imports"),
    read_import: plain_import,
    wrappers: &["declaration_command"],
    attributes: &[],
    non_code: &[
        "comment",
        "string_content",
        "raw_string",
        "ansi_c_string",
        "heredoc_content",
    ],
    lexicon: &Dialect {
        read_literal,
        mark_blocks: Some(mark_blocks),
    },
    semicolons: Semicolons::Commands,
    gaps: Gaps::new(&[]),
    is_overload: None,
    quirks: Quirks {
        refine: name_aliases,
        ..Quirks::NONE
    },
};

static RULES: CodeRules = CodeRules {
    tests: None,
    implicit_self: false,
    folder_scope: false,
    unscoped_variants: false,
    format_arguments: false,
    is_whole_name: is_whole_with_sigil,
    linkage: None,
    resolver: Some(Resolver {
        resolve,
        word_in_importers: |_, file| file.as_path().file_stem(),
        bound_names: |_, _| Vec::new(),
        imports_assets: false,
        may_lead_to: |_, _, _, _| false,
        folder_module: None,
        runs_parents: false,
        untied: |_, _| None,
    }),
    foreign_users: ForeignUsers {
        extensions: &["zsh", "bats", "mk"],
        interpreters: &[],
        need_no_import: false,
    },
};

fn name_aliases(symbols: &mut Vec<RawSymbol>, _: &str) {
    for alias in symbols.iter_mut().filter(|it| it.kind == Kind::Macro) {
        alias
            .name
            .truncate(alias.name.find('=').unwrap_or(alias.name.len()));
    }
}

/// A path may start with an expansion, such as `$(dirname "$0")`. What follows that is looked for
/// from the script's folder upwards, and then anywhere.
fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    let written = import.path.replace(['"', '\''], "");
    let is_computed = |part: &&str| part.contains(['$', '`', ')', '}']);
    let mut parts = Vec::from_iter(written.rsplit('/').take_while(|it| !is_computed(it)));
    parts.reverse();
    let path = parts.join("/");
    let is_outside = ["/", "~", "$HOME", "${HOME}"]
        .iter()
        .any(|it| written.starts_with(it));
    let found = folders_above(from).find_map(|it| files.find(&it, &path));
    match (found, &files.ending_with(&path)[..]) {
        _ if is_outside && import.role == Role::Import => Resolved::External(written),
        _ if is_outside => Resolved::NOTHING,
        (Some(found), _) => Resolved::Files(vec![found]),
        (None, [only]) => Resolved::Files(vec![(*only).clone()]),
        _ => Resolved::Unresolved,
    }
}
