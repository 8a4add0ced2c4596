//! Bash and the POSIX shell. A script imports what it sources, and mentions the scripts that it runs.

mod bats;
mod lexer;

use tree_sitter::Node;
use vfs::RelPath;

use self::lexer::{mark_blocks, read_literal};
use crate::call_syntax::{CallSite, CallSyntax};
use crate::grammar::tree::text_of;
use crate::grammar::{Gap, Gaps, Grammar, Quirks, Semicolons, plain_import, query};
use crate::import::{Import, Role};
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lexical::Dialect;
use crate::prefilter::{is_whole_with_hyphens, is_whole_with_sigil, last_word};
use crate::resolve::{Files, Resolved, folders_above};
use crate::symbol::{Kind, RawSymbol};

pub static SHELL: Language = Language {
    name: "Shell",
    file_types: &[
        FileType::new(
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
        .run_by(&["sh", "bash", "dash", "ash", "ksh", "mksh"]),
        FileType::new(None, &["bats"], &bats::Bats(&GRAMMAR)).run_by(&["bats"]),
    ],
    definition_keywords: &["function"],
    may_define: |it| it.after.starts_with(['(', '=', '+']) || it.comes_after("function"),
    content: Content::Code(&RULES),
};

static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_bash::LANGUAGE.into(),
    symbols: query!("shell/symbols"),
    imports: query!("shell/imports"),
    usages: query!("shell/usages"),
    read_import,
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
    gaps: Gaps::new(&[GAPS]),
    is_overload: None,
    quirks: Quirks {
        refine: name_aliases,
        ..Quirks::NONE
    },
};

#[rustfmt::skip]
const GAPS: &[Gap] = &[
    Gap::new(r"\bfor[ \t]+\w+( )[ \t]*do\b", ";").everywhere(),
    // To the shell, the arguments of a test are plain words, and so is a pattern.
    Gap::new(r"(?:^|[\s;&|(!])\[[ \t]+((?:[^\n\\]|\\.|\\\n)+?)\s\](?:[\s;&|)]|$)", "_"),
    Gap::new(r"(?:\bin|;;|;&)\s+\(?((?:[^\n\\();]|\\.|\\\n)+)\)", "_"),
    // The last branch of a `case` may fall through too.
    Gap::new(r"(;;?&)\s+esac\b", ";;"),
    Gap::new(r"\s(==?|=~)[ \t]", "_"),
    Gap::new(r"`([^`]+)`", "_"),
    Gap::new(r"\$\(\(({ROUND})\)\)", "1"),
    Gap::new(r"\$\{({CURLY})\}", "_"),
    // A redirection may follow an assignment, and may be `<>`.
    Gap::new(r"[ \t](\d?(?:<>|[<>]&?|>>)[ \t]*[\w/$.-]+)", ""),
    // Two subshells may open together, where `((` would start arithmetic.
    Gap::lossy(r"(?:^|[\s;&|])\((\({ROUND}\))[^)]", "_"),
];

static RULES: CodeRules = CodeRules {
    tests: Some(bats::TESTS),
    implicit_self: false,
    folder_scope: false,
    unscoped_variants: false,
    is_code_in_string: |_, _| false,
    is_whole_name,
    calls: CallSyntax {
        member_operators: &[],
        is_bare_call: is_command,
        constructors: &[],
    },
    linkage: None,
    resolver: Some(Resolver {
        resolve,
        // A script may source another by a computed path.
        word_in_importers: |_, file| {
            let is_shell = Language::of(file.as_path()).is_some_and(|it| it.name == SHELL.name);
            file.as_path().file_stem().filter(|_| !is_shell)
        },
        bound_names: |_, _| Vec::new(),
        imports_assets: false,
        also_imports: can_be_run,
        declarations: None,
        may_lead_to,
        folder_module: None,
        runs_parents: false,
        untied: |_, _| None,
    }),
    foreign_users: ForeignUsers {
        extensions: &["zsh", "mk"],
        interpreters: &[],
        need_no_import: false,
    },
};

/// `up` is not used in `up-all`, but a variable is in `$up-all` and `${a:-$up}`.
fn is_whole_name(path: &RelPath, before: &str, after: &str) -> bool {
    match before.ends_with('$') || before.ends_with("${") {
        true => is_whole_with_sigil(path, before, after),
        false => is_whole_with_hyphens(path, before, after),
    }
}

/// A name is a command if it is the first word, or follows one that runs the rest.
fn is_command(it: &CallSite) -> bool {
    const RUNNERS: &str = "if then elif else while until do time exec command run trap";
    let before = it.before.trim_end_matches([' ', '\t']);
    let is_first =
        before.is_empty() || before.ends_with(['\n', ';', '|', '&', '(', '{', '!', '`', ')']);
    let is_continued = before.trim_end_matches(['\r', '\n']).strip_suffix('\\');
    let is_argument = is_continued.is_some_and(|it| !it.trim_end().ends_with(['|', '&', ';']));
    let is_variable =
        it.after.starts_with('=') || it.before.ends_with("${") || it.name.starts_with('$');
    !is_variable
        && (is_first && !is_argument || RUNNERS.split(' ').any(|it| it == last_word(before)))
}

/// Finds the script that a command runs, after any shell or wrapper and its options.
fn read_import(capture: &str, node: Node, text: &str, imports: &mut Vec<Import>) {
    const SHELLS: [&str; 5] = ["bash", "sh", "dash", "ksh", "exec"];
    const WRAPPERS: &str = "command env nice nohup setsid sudo time timeout xargs";
    if capture != "program" {
        return plain_import(capture, node, text, imports);
    }
    let mut has_shell = false;
    for word in std::iter::successors(Some(node), Node::next_named_sibling) {
        let written = text_of(word, text);
        let is_option = word != node
            && (written.starts_with('-')
                || written.contains('=')
                || written == "pipefail"
                || written
                    .trim_end_matches(['s', 'm', 'h'])
                    .parse::<f32>()
                    .is_ok());
        let name = written.rsplit('/').next().unwrap_or(written);
        if has_shell && written == "-c" {
            return;
        } else if SHELLS.contains(&name) {
            has_shell = true;
        } else if !is_option && !WRAPPERS.split(' ').any(|it| it == name) {
            if has_shell || written.contains('/') {
                plain_import("mention", word, text, imports);
            }
            return;
        }
    }
}

/// `. "$file"` is taken to stay within the folder above the script's.
fn may_lead_to(_: &Files, from: &RelPath, import: &Import, file: &RelPath) -> bool {
    let name = import.path.rsplit('/').next().unwrap_or_default();
    import.role == Role::Import && name.contains('$') && file.is_within(&from.parent().parent())
}

/// A script can run one in another language, and source a file of settings.
fn can_be_run(file: &RelPath) -> bool {
    Language::of(file.as_path()).is_none_or(Language::has_scripts)
}

#[allow(clippy::ptr_arg, reason = "the hook's type is fixed")]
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
    let anywhere = || match files.ending_with(&path)[..] {
        [only] => Some(only.clone()),
        _ => None,
    };
    // Bats loads `helper.bash` as `helper`.
    let names = [path.clone(), format!("{path}.bash")];
    match is_outside {
        true if import.role == Role::Import => Resolved::External(written),
        true => Resolved::NOTHING,
        false => {
            let found = folders_above(from).find_map(|it| files.find_first(&it, &names));
            Resolved::file(found.or_else(anywhere).filter(can_be_run))
        }
    }
}
