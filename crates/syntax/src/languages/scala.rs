//! Scala 2 and 3. It shares Java's rules for names and imports.

use tree_sitter::Node;

use super::java::RULES;
use crate::grammar::tree::{line_of, text_of};
use crate::grammar::{Gaps, Grammar, Quirks, Semicolons, plain_import, query};
use crate::import::{Import, Role};
use crate::language::{Content, FileType, Language};
use crate::lexical::{Dialect, Lexer, Quoted, is_word_byte};
use crate::namespaces::qualify;

pub static SCALA: Language = Language {
    name: "Scala",
    file_types: &[
        FileType::new(Some("scala"), &["scala", "sc", "sbt"], &GRAMMAR).run_by(&[
            "scala",
            "scala-cli",
            "amm",
        ]),
    ],
    definition_keywords: &[],
    may_define: |it| {
        it.comes_after("def class trait object enum case type val var given package")
            || it.after.starts_with([':', ','])
    },
    content: Content::Code(&RULES),
};

static GRAMMAR: Grammar = Grammar {
    language: || tree_sitter_scala::LANGUAGE.into(),
    symbols: query!("scala/symbols"),
    imports: query!("scala/imports"),
    usages: query!("scala/usages"),
    read_import,
    wrappers: &["enum_case_definitions"],
    attributes: &[],
    non_code: &[
        "comment",
        "block_comment",
        "string",
        "character_literal",
        "xml_text",
    ],
    lexicon: &Dialect {
        read_literal,
        mark_blocks: None,
    },
    semicolons: Semicolons::Optional,
    gaps: Gaps::new(&[]),
    is_overload: None,
    quirks: Quirks::NONE,
};

fn read_literal(lexer: &mut Lexer) -> bool {
    const LITERALS: &[&[u8]] = &[b"$$", b"$\""];
    let (opening_bytes, quoted) = match lexer.rest() {
        [b'"', b'"', b'"', ..] => (3, Quoted::TRIPLE),
        [b'"', ..] => (1, Quoted::line(b"\"")),
        [b'\'', ..] => return lexer.character(),
        [b'`', ..] => return lexer.quoted_name(),
        // The text of an XML literal may hold anything.
        [b'<', next, ..] if next.is_ascii_alphabetic() && b" \n({".contains(&lexer.behind()) => {
            lexer.is_sure = false;
            return false;
        }
        _ => return lexer.c_comment(true),
    };
    match is_word_byte(lexer.behind()) {
        true => lexer.string(opening_bytes, quoted.with(&[b"${"]).except(LITERALS)),
        false => lexer.string(opening_bytes, quoted),
    }
}

/// Makes one import of each selector in `import a.{B, C => D, _}`.
fn read_import(capture: &str, node: Node, text: &str, imports: &mut Vec<Import>) {
    if capture != "selectors" {
        return plain_import(capture, node, text, imports);
    }
    let mut path = String::new();
    let mut add = |path: &str, selector: Option<Node>| {
        let field = |name| Some(text_of(selector?.child_by_field_name(name)?, text));
        let (name, member) = match selector.map(|it| (it.kind(), text_of(it, text))) {
            Some(("identifier" | "operator_identifier", name)) => (name, None),
            Some(_) if let Some(name) = field("name") => (name, field("alias")),
            Some(_) => ("", Some("*")),
            None => ("", None),
        };
        let path = qualify(path.trim_start_matches("_root_."), name);
        imports.extend((!path.is_empty()).then(|| Import {
            member: member.map(str::to_owned),
            ..Import::new(Role::Import, &path, line_of(node))
        }));
    };
    for child in node.children(&mut node.walk()).filter(|it| !it.is_extra()) {
        match child.kind() {
            "identifier" | "operator_identifier" => path = qualify(&path, text_of(child, text)),
            "," => add(&std::mem::take(&mut path), None),
            "namespace_selectors" => {
                let (owner, mut cursor) = (std::mem::take(&mut path), child.walk());
                let selectors = child
                    .named_children(&mut cursor)
                    .filter(|it| !it.is_extra());
                selectors.for_each(|it| add(&owner, Some(it)));
            }
            _ if child.is_named() => add(&std::mem::take(&mut path), Some(child)),
            _ => {}
        }
    }
    add(&path, None);
}
