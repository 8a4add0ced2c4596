//! Kotlin. It shares Java's rules for names and imports.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::java::RULES;
use crate::grammar::{Gap, Gaps, Grammar, Quirks, Semicolons, plain_import, query};
use crate::language::{Content, FileType, Language};
use crate::lexical::{Dialect, Lexer, Quoted};
use crate::parser::{LimitExceeded, Parsed};
use crate::prefilter::{Occurrence, last_word};
use crate::symbol::RawSymbol;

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
    usages: query!("kotlin/usages"),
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
        guard: guard_nested_strings,
        prepare: without_modifiers,
        trailers: &["getter", "setter"],
        refine: restore_modifiers,
        ..Quirks::NONE
    },
};

/// The scanner aborts inside 512 strings. The lexer loses track long before that depth, except in
/// strings with a `$` before them, whose code it does not follow.
fn guard_nested_strings(text: &str) -> Parsed<Cow<'_, str>> {
    const MAX_DEPTH: usize = 400;
    let exceeds = |opener: &str, count| text.matches(opener).nth(count).is_some();
    let may_nest = || exceeds("$\"", MAX_DEPTH / 4) || !GRAMMAR.lexicon.scan(text).is_sure;
    match exceeds("${", MAX_DEPTH) && may_nest() {
        true => Err(LimitExceeded::Depth),
        false => Ok(text.into()),
    }
}

#[rustfmt::skip]
const GAPS: &[Gap] = &[
    // A class's constructor may be on a line of its own.
    Gap::new(r"\bclass\s+\w+(?:<{ANGLE}>)?((?:[ \t\r]*\n)+)\s*(?:@[\w.:]+(?:\({ROUND}\))?\s+|(?:private|protected|internal|public|actual)\s+)*constructor\b", "                "),
    // The last member needs no line end before the brace.
    Gap::new(r"\b(?:class|interface|object)\b[^{\n]*\{{CURLY}[^\s;{]( )\}", ";"),
    Gap::new(r"^\s*(context\({ROUND}\))", ""),
];

const MODIFIERS: &str = "abstract|actual|annotation|const|data|expect|external|final|infix|inline|\
    inner|internal|lateinit|open|operator|override|private|protected|public|sealed|suspend|tailrec|value";

/// The group holds the modifiers of a declaration that starts its line.
static MODIFIED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(
        r"(?m-u)^[ \t]*(?:@[\w.:]+[ \t]+)*((?:(?:{MODIFIERS})[ \t]+)+)(?:(?:enum|companion) )?(?:class|interface|object|fun|val|var|typealias)\b"
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

/// Modifiers are names too, so the grammar may read `actual open class A` as infix calls, in silence.
fn without_modifiers(text: &str) -> Cow<'_, str> {
    let mut blanked = text.to_owned();
    for group in MODIFIED.captures_iter(text).filter_map(|it| it.get(1)) {
        blanked.replace_range(group.range(), &" ".repeat(group.len()));
    }
    blanked.into()
}

fn restore_modifiers(symbols: &mut Vec<RawSymbol>, text: &str) {
    for symbol in symbols {
        while let before = text[..symbol.bytes.start].trim_end_matches([' ', '\t'])
            && let word = last_word(before)
            && MODIFIERS.split('|').any(|it| it == word)
        {
            symbol.bytes.start = before.len() - word.len();
        }
    }
}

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
