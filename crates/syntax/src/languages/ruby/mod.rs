//! Ruby.

mod lexer;
mod resolve;
mod testing;

use std::borrow::Cow;

use self::lexer::{mark_blocks, read_literal};
use self::resolve::{read_import, resolve};
use crate::call_syntax::{CallSyntax, is_unassigned_word};
use crate::grammar::{Gaps, Grammar, Quirks, Semicolons, query};
use crate::import::Import;
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lexical::Dialect;
use crate::parser::{LimitExceeded, Parsed};
use crate::prefilter::{Occurrence, is_whole_with_suffix};

pub static RUBY: Language = Language {
    name: "Ruby",
    file_types: &[FileType::new(
        Some("ruby"),
        &[
            "rb", "rake", "gemspec", "ru", "rbi", "jbuilder", "podspec", "thor",
        ],
        &GRAMMAR,
    )
    .named(&[
        "Rakefile",
        "rakefile",
        "Gemfile",
        "Guardfile",
        "Capfile",
        "Podfile",
        "Vagrantfile",
        "Brewfile",
        "Fastfile",
        "Dangerfile",
        "Appraisals",
        "Thorfile",
        "Berksfile",
        ".irbrc",
        ".pryrc",
    ])
    .run_by(&["ruby", "jruby", "truffleruby"])],
    definition_keywords: &[],
    may_define,
    content: Content::Code(&RULES),
};

static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_ruby::LANGUAGE.into(),
    symbols: query!("ruby/symbols"),
    imports: query!("ruby/imports"),
    usages: query!("ruby/usages"),
    read_import,
    wrappers: &[],
    attributes: &[],
    non_code: &[
        "comment",
        "string_content",
        "heredoc_content",
        "uninterpreted",
    ],
    lexicon: &Dialect {
        read_literal,
        mark_blocks: Some(mark_blocks),
    },
    semicolons: Semicolons::Optional,
    gaps: Gaps::new(&[]),
    is_overload: None,
    quirks: Quirks {
        guard: guard_heredocs,
        trailers: &["heredoc_body"],
        ..Quirks::NONE
    },
};

static RULES: CodeRules = CodeRules {
    tests: Some(testing::TESTS),
    implicit_self: true,
    folder_scope: false,
    unscoped_variants: false,
    is_code_in_string: |_, _| false,
    is_whole_name: is_whole_with_suffix,
    calls: CallSyntax {
        is_bare_call: is_unassigned_word,
        ..CallSyntax::USUAL
    },
    linkage: None,
    resolver: Some(Resolver {
        resolve,
        word_in_importers: |_, _| None,
        bound_names: Import::last_name,
        imports_assets: false,
        also_imports: |_| false,
        declarations: None,
        may_lead_to: |_, _, _, _| false,
        folder_module: None,
        runs_parents: false,
        untied: |_, _| Some("Ruby shares all loaded names, so links follow requires and constants"),
    }),
    foreign_users: ForeignUsers {
        extensions: &["erb", "haml", "slim", "builder", "rbs"],
        interpreters: &[],
        need_no_import: true,
    },
};

fn may_define(it: &Occurrence) -> bool {
    let is_symbol = it.before.ends_with(':') && !it.before.ends_with("::");
    it.comes_after("def class module alias task")
        || is_symbol
        || it.is_assigned()
        || it.after.starts_with("||=")
        || it.after.starts_with(',') && it.after.contains('=')
}

/// The scanner keeps each open heredoc's name, with four more bytes, in a kilobyte.
fn guard_heredocs(text: &str) -> Parsed<Cow<'_, str>> {
    const MAX_BYTES: usize = 700;
    let safe = without_long_heredoc_names(text);
    let stored_bytes = |rest: &str| {
        let name = rest.trim_start_matches(['~', '-', '"', '\'', '`']);
        match name.bytes().take_while(|it| !b" ,)".contains(it)).count() {
            0 => 0,
            length => length.min(255) + 4,
        }
    };
    let overflows = |line: &str| {
        line.len() > MAX_BYTES / 4
            && line.split("<<").skip(1).map(stored_bytes).sum::<usize>() > MAX_BYTES
    };
    match safe.lines().any(overflows) {
        true => Err(LimitExceeded::Depth),
        false => Ok(safe),
    }
}

/// The scanner aborts at a heredoc whose name has over 255 characters, as a lost quote easily makes
/// it. Such a `<<` becomes another operator.
fn without_long_heredoc_names(text: &str) -> Cow<'_, str> {
    let mut safe = Cow::Borrowed(text);
    for (at, _) in text.rmatch_indices("<<") {
        let rest = &text[at + 2..];
        let mut name = rest.strip_prefix(['~', '-']).unwrap_or(rest).chars();
        let is_long = match name.next() {
            Some(quote @ ('"' | '\'' | '`')) => {
                let line = text[..at].chars().rev().take_while(|it| *it != '\n');
                let opens = || line.take(1000).filter(|it| *it == quote).count() % 2 == 0;
                name.take_while(|it| *it != quote).nth(255).is_some() && opens()
            }
            _ => (name
                .take_while(|it| it.is_alphanumeric() || *it == '_')
                .nth(254))
            .is_some(),
        };
        if is_long {
            safe.to_mut().replace_range(at..at + 2, " +");
        }
    }
    safe
}
