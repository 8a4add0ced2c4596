//! SQL.
//!
//! Dialects differ so much that a grammar rejects most real files. What a statement creates, and
//! where it ends, can be told from its tokens in all of them.

mod lexer;
mod objects;

use std::ops::Range;

use vfs::RelPath;

use crate::call_syntax::CallSyntax;
use crate::import::{Import, Role};
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lines::Lines;
use crate::parser::within_limit;
use crate::parser::{ErrorKind, Parsed, Parser, SyntaxError};
use crate::prefilter::is_whole_word;
use crate::resolve::{Files, Resolved, folders_above};
use crate::symbol::RawOutline;

pub static SQL: Language = Language {
    name: "SQL",
    file_types: &[FileType::new(
        Some("sql"),
        &["sql", "ddl", "pgsql", "psql", "mysql", "pks", "pkb"],
        &Statements,
    )],
    definition_keywords: &[],
    may_define: |it| !it.before.contains('=') || it.comes_after("CREATE create"),
    content: Content::Code(&RULES),
};

static RULES: CodeRules = CodeRules {
    tests: None,
    implicit_self: false,
    folder_scope: false,
    unscoped_variants: false,
    is_code_in_string: |_, _| false,
    is_whole_name: is_whole_word,
    calls: CallSyntax::USUAL,
    linkage: None,
    resolver: Some(Resolver {
        resolve,
        word_in_importers: |_, file| file.as_path().file_stem(),
        bound_names: |_, _| Vec::new(),
        imports_assets: false,
        also_imports: |file| Language::of(file.as_path()).is_none(),
        declarations: None,
        may_lead_to: |_, _, _, _| false,
        folder_module: None,
        runs_parents: false,
        untied: |_, _| Some("SQL ties no table to a file"),
    }),
    foreign_users: ForeignUsers {
        extensions: &[],
        interpreters: &[],
        need_no_import: false,
    },
};

/// The commands with which `psql`, `mysql`, `sqlite3` and `sqlcmd` run another file.
const INCLUDES: [&str; 8] = [
    "\\i",
    "\\ir",
    "\\include",
    "\\include_relative",
    "\\.",
    "source",
    ".read",
    ":r",
];

struct Statements;

impl Parser for Statements {
    fn symbols(&self, text: &str) -> Parsed<RawOutline> {
        let lexer = lexer::read(within_limit(text)?).0;
        let unparsed = lexer
            .unterminated
            .iter()
            .map(|it| it.bytes.clone())
            .collect();
        Ok(RawOutline::new(objects::find(text, &lexer.code), unparsed))
    }

    fn imports(&self, text: &str) -> Parsed<Vec<Import>> {
        let include = |(line, number): (&str, usize)| {
            let [command, path] = Vec::from_iter(line.split_whitespace().take(3))[..] else {
                return None;
            };
            let path = path.trim_matches([';', '\'', '"']);
            let is_include = INCLUDES.iter().any(|it| it.eq_ignore_ascii_case(command));
            (is_include && path.contains('.')).then(|| Import::quoted(Role::Import, path, number))
        };
        Ok(text.lines().zip(1..).filter_map(include).collect())
    }

    fn non_code(&self, text: &str) -> Parsed<Vec<Range<usize>>> {
        Ok(lexer::non_code(within_limit(text)?))
    }

    fn syntax_errors(&self, text: &str) -> Parsed<Vec<SyntaxError>> {
        let (lexer, mistakes) = lexer::read(within_limit(text)?);
        let kind = if lexer.is_sure {
            ErrorKind::Unpaired
        } else {
            ErrorKind::Possible
        };
        let lines = Lines::new(text);
        Ok(mistakes
            .into_iter()
            .map(|it| SyntaxError::new(it, kind, &lines))
            .collect())
    }

    fn fingerprint(&self) -> u64 {
        0
    }
}

fn resolve(files: &Files, from: &RelPath, import: &Import) -> Resolved {
    let find = |path| folders_above(from).find_map(|it| files.find(&it, path));
    Resolved::file(import.literal().and_then(find))
}
