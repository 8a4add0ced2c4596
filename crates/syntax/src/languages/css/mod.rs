//! CSS, SCSS and Less.
//!
//! CSS is defined by its tokens and brackets, and any rule that is made of those is valid. So no
//! grammar is needed, and no new at-rule or selector can be taken for a mistake.

mod rules;

use std::ops::Range;

use super::script;
use crate::call_syntax::CallSyntax;
use crate::import::{Import, Role};
use crate::language::{CodeRules, Content, FileType, ForeignUsers, Language, Resolver};
use crate::lexical::{Dialect, Lexer, Quoted, words};
use crate::lexical::{LexicalRules, ReadLiteral};
use crate::lines::Lines;
use crate::parser::within_limit;
use crate::parser::{ErrorKind, Parsed, Parser, SyntaxError};
use crate::prefilter::is_whole_with_hyphens;
use crate::symbol::RawOutline;

pub static CSS: Language = Language {
    name: "CSS",
    file_types: &[
        FileType::new(Some("css"), &["css", "pcss", "postcss"], &PLAIN),
        FileType::new(Some("scss"), &["scss"], &PREPROCESSED),
        FileType::new(Some("less"), &["less"], &PREPROCESSED),
    ],
    definition_keywords: &[],
    may_define: |it| {
        it.line.ends_with(['{', ',', '}'])
            || it.before.starts_with(['.', '#', '@', '$', '-'])
            || it.after.starts_with(':')
    },
    content: Content::Code(&RULES),
};

pub(super) static PLAIN: Stylesheet = Stylesheet(|lexer| read_literal(lexer, false));
pub(super) static PREPROCESSED: Stylesheet = Stylesheet(|lexer| read_literal(lexer, true));

static RULES: CodeRules = CodeRules {
    tests: None,
    implicit_self: false,
    folder_scope: false,
    unscoped_variants: false,
    is_code_in_string: |_, _| false,
    is_whole_name: is_whole_with_hyphens,
    calls: CallSyntax::USUAL,
    linkage: None,
    resolver: Some(Resolver {
        resolve: script::resolve,
        word_in_importers: |_, _| None,
        bound_names: |_, _| Vec::new(),
        imports_assets: false,
        also_imports: |file| Language::of(file.as_path()).is_none(),
        declarations: None,
        may_lead_to: |_, _, _, _| false,
        folder_module: Some("index"),
        runs_parents: false,
        untied: |_, _| None,
    }),
    foreign_users: ForeignUsers {
        extensions: &[
            "html", "htm", "vue", "svelte", "astro", "js", "jsx", "ts", "tsx", "erb", "haml",
            "slim", "php", "twig", "jinja", "j2", "njk", "hbs", "ejs", "heex", "cshtml", "razor",
            "sass", "styl", "mdx",
        ],
        interpreters: &[],
        need_no_import: false,
    },
};

pub(super) struct Stylesheet(ReadLiteral);

impl Parser for Stylesheet {
    fn symbols(&self, text: &str) -> Parsed<RawOutline> {
        let lexer = Lexer::run(within_limit(text)?, self.0);
        Ok(RawOutline::new(rules::find(text, &lexer.code), Vec::new()))
    }

    fn imports(&self, text: &str) -> Parsed<Vec<Import>> {
        let (code, lines) = (
            Lexer::run(within_limit(text)?, self.0).code,
            Lines::new(text),
        );
        let mut imports = Vec::new();
        for (at, word) in words(&code) {
            let is_import = match word {
                b"import" | b"use" | b"forward" => code[..at].ends_with(b"@"),
                b"composes" => code[at + word.len()..].trim_ascii_start().starts_with(b":"),
                b"load" => code[at..].starts_with(b"load-css("),
                _ => false,
            };
            if !is_import {
                continue;
            }
            let length = code[at..]
                .iter()
                .take_while(|it| !b";{}".contains(it))
                .count();
            let statement = text.get(at..at + length).unwrap_or_default();
            let quoted = statement.split(['"', '\'']).skip(1).step_by(2);
            let mut paths =
                Vec::from_iter(quoted.take(if word == b"import" { usize::MAX } else { 1 }));
            let bare = statement
                .split_once("url(")
                .and_then(|it| it.1.split(')').next());
            paths.extend(bare.filter(|_| paths.is_empty()));
            imports.extend(
                paths
                    .iter()
                    .map(|it| Import::quoted(Role::Style, it.trim(), lines.line_at(at))),
            );
        }
        Ok(imports)
    }

    fn non_code(&self, text: &str) -> Parsed<Vec<Range<usize>>> {
        Ok(Lexer::run(within_limit(text)?, self.0).blanked)
    }

    fn syntax_errors(&self, text: &str) -> Parsed<Vec<SyntaxError>> {
        let scan = |read_literal| {
            Dialect {
                read_literal,
                mark_blocks: None,
            }
            .scan(text)
        };
        let (found, lines) = (scan(self.0), Lines::new(within_limit(text)?));
        // A template may put a bracket in each of its branches. Many tools allow `//` in plain CSS.
        if found.unpaired.is_empty()
            || has_template_tags(text)
            || scan(PREPROCESSED.0).unpaired.is_empty()
        {
            return Ok(Vec::new());
        }
        let kind = if found.is_sure {
            ErrorKind::Unpaired
        } else {
            ErrorKind::Possible
        };
        Ok(found
            .unpaired
            .into_iter()
            .map(|it| SyntaxError::new(it, kind, &lines))
            .collect())
    }

    fn fingerprint(&self) -> u64 {
        0
    }
}

/// Returns whether some template language, such as Jinja or ERB, makes the real text out of this.
pub(super) fn has_template_tags(text: &str) -> bool {
    ["{%", "{{", "<%", "<?php", "<?=", "<#", "[%"]
        .iter()
        .any(|it| text.contains(it))
}

fn read_literal(lexer: &mut Lexer, is_preprocessed: bool) -> bool {
    match lexer.rest() {
        [b'/', b'*', ..] => lexer.comment_until(2, b"*/"),
        [b'/', b'/', ..] if is_preprocessed => lexer.line_comment(),
        [b'\\', ..] => lexer.fill(2, b'_'),
        [b'#' | b'@', b'{', ..] if is_preprocessed => {
            let start = lexer.at;
            lexer.embedded_code(b"#{", false);
            lexer.code[start..lexer.at].fill(b'_');
            true
        }
        [mark @ (b'"' | b'\''), ..] => lexer.string(
            1,
            Quoted::line(&[*mark]).with(if is_preprocessed { &[b"#{"] } else { &[] }),
        ),
        [b'u' | b'U', _, _, b'(', ..] if lexer.word(0).eq_ignore_ascii_case(b"url") => {
            let length = lexer.count(4, |it| !b"\"'()\n".contains(&it));
            lexer.peek(4 + length) == b')' && lexer.keep(4) && lexer.blank_to(lexer.at + length)
        }
        _ => false,
    }
}
