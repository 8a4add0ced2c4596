//! Kotlin. It shares Java's rules for names and imports.

use super::java::RULES;
use crate::grammar::{Gap, Gaps, Grammar, Quirks, Semicolons, plain_import, query};
use crate::language::{Content, FileType, Language};
use crate::lexical::{Dialect, Lexer, Quoted};
use crate::prefilter::Occurrence;

pub static KOTLIN: Language = Language {
    name: "Kotlin",
    file_types: &[FileType::new(Some("kotlin"), &["kt", "kts"], &GRAMMAR).run_by(&["kotlin"])],
    definition_keywords: &[],
    may_define,
    content: Content::Code(&RULES),
};

static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_kotlin_sg::LANGUAGE.into(),
    symbols: query!("kotlin/symbols"),
    imports: query!("kotlin/imports"),
    read_import: plain_import,
    wrappers: &[],
    attributes: &[],
    non_code: &[
        "line_comment",
        "multiline_comment",
        "string_content",
        "character_literal",
    ],
    lexicon: &Dialect {
        read_literal,
        mark_blocks: None,
    },
    semicolons: Semicolons::Optional,
    gaps: Gaps::new(&[GAPS]),
    is_overload: None,
    quirks: Quirks {
        trailers: &["getter", "setter"],
        ..Quirks::NONE
    },
};

#[rustfmt::skip]
const GAPS: &[Gap] = &[
    // A class's constructor may be on a line of its own.
    Gap::new(r"\bclass\s+\w+(?:<{ANGLE}>)?((?:[ \t\r]*\n)+)\s*(?:@[\w.:]+(?:\({ROUND}\))?\s+|(?:private|protected|internal|public|actual)\s+)*constructor\b", "                "),
    // The last member needs no line end before the brace.
    Gap::new(r"\b(?:class|interface|object)\b[^{\n]*\{{CURLY}[^\s;{]( )\}", ";"),
    Gap::new(r"^\s*(context\({ROUND}\))", ""),
];

fn may_define(it: &Occurrence) -> bool {
    // An enum's entries start a line, or follow each other.
    let is_entry = (it.before.is_empty() || it.before.ends_with([',', '{', ')']))
        && (it.after.is_empty() || it.after.starts_with([',', ';', '(', '{', '}', '/']));
    is_entry
        || it.comes_after("fun class interface object typealias val var")
        || it.line.contains("constructor(")
}

fn read_literal(lexer: &mut Lexer) -> bool {
    const INTERPOLATION: &[&[u8]] = &[b"${"];
    match lexer.rest() {
        // After `$$`, a lone `${` is text.
        [b'"', b'"', b'"', ..] if lexer.behind() == b'$' => lexer.string(3, Quoted::TRIPLE),
        [b'"', ..] if lexer.behind() == b'$' => lexer.string(1, Quoted::line(b"\"")),
        [b'"', b'"', b'"', ..] => lexer.string(3, Quoted::TRIPLE.with(INTERPOLATION)),
        [b'"', ..] => lexer.string(1, Quoted::line(b"\"").with(INTERPOLATION)),
        [b'\'', ..] => lexer.character(),
        [b'`', ..] => lexer.quoted_name(),
        _ => lexer.c_comment(true),
    }
}
