//! Lists a tree's errors, and tells the certain ones from those that may be the grammar's fault.

use std::sync::LazyLock;

use regex::bytes::Regex;
use tree_sitter::{Node, Tree};

use super::semicolons::Semicolons;
use super::tree::walk;
use crate::lexical::{Mistake, Scan};
use crate::lines::Lines;
use crate::parser::{ErrorKind, SyntaxError};

const QUOTED_CHARACTERS: usize = 30;

/// No language allows these outside a macro: two numbers in a row, and `=` without one of its sides.
static NEVER_VALID: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?-u)\b\d+[ \t]+\d|\s=[ \t]*;|\s=[ \t]+=\s|[;{\n][ \t]*(?:let|const|var)[ \t]+=\s";
    Regex::new(pattern).expect("the pattern is valid")
});

/// `tree` is the best parse of `text`. `scan` is what the lexical checks found.
pub fn of(tree: &Tree, text: &str, scan: Scan, semicolons: Semicolons) -> Vec<SyntaxError> {
    let lines = Lines::new(text);
    let convert = |mistake: Mistake, kind| match scan.is_sure {
        true => SyntaxError::new(mistake, kind, &lines),
        false => SyntaxError::new(mistake, ErrorKind::Possible, &lines),
    };
    let mut errors = Vec::from_iter(
        scan.misplaced
            .into_iter()
            .map(|it| convert(it, ErrorKind::Certain)),
    );
    let nodes = innermost_errors(tree);
    let is_paired = scan.unpaired.is_empty();
    errors.extend(
        scan.unpaired
            .into_iter()
            .map(|it| convert(it, ErrorKind::Unpaired)),
    );
    let found = NEVER_VALID.find_iter(&scan.code);
    let found = found.filter(|_| semicolons != Semicolons::Commands);
    let never_valid = Vec::from_iter(found.map(|it| it.end() - 2));
    for node in nodes {
        // A missing token belongs after the last one, and not after any comments that follow that.
        let start = match node.is_missing() {
            true => scan.code[..node.start_byte()]
                .trim_ascii_end()
                .len()
                .saturating_sub(1),
            false => node.start_byte(),
        };
        let bytes = start..start + node.byte_range().len().saturating_sub(1);
        let (first, last) = (lines.line_at(bytes.start), lines.line_at(bytes.end));
        let next = never_valid.partition_point(|&it| it < lines.start_of(first));
        let invalid = never_valid
            .get(next)
            .filter(|&&it| lines.line_at(it) <= last);
        let unended = is_paired
            .then(|| semicolons.missing_at(node, &scan.code, &lines))
            .flatten();
        let (mistake, kind) = match (invalid, unended) {
            (Some(&offset), _) if lines.line_at(offset) > first => {
                let message = cannot_parse(lines.get(lines.line_at(offset)));
                (Mistake::at(offset, &message), ErrorKind::Certain)
            }
            (Some(&offset), _) => (
                Mistake::at(offset, &describe(node, text)),
                ErrorKind::Certain,
            ),
            (None, Some(offset)) => (Mistake::at(offset, "missing `;`"), ErrorKind::Certain),
            (None, None) => (
                Mistake {
                    bytes,
                    message: describe(node, text),
                },
                ErrorKind::Possible,
            ),
        };
        errors.push(convert(mistake, kind));
    }
    errors
}

fn innermost_errors(tree: &Tree) -> Vec<Node<'_>> {
    let mut nodes = Vec::new();
    walk(tree, |node| {
        if !node.has_error() && !node.is_error() {
            return false;
        }
        let is_in_child = node.children(&mut node.walk()).any(|it| it.has_error());
        nodes.extend((!is_in_child).then_some(node));
        is_in_child
    });
    nodes
}

fn describe(node: Node, text: &str) -> String {
    let start = text.floor_char_boundary(node.start_byte());
    match node.is_missing() {
        true => format!("missing `{}`", node.kind()),
        false => cannot_parse(&text[start..text.ceil_char_boundary(node.end_byte())]),
    }
}

fn cannot_parse(text: &str) -> String {
    let start = text.trim_start().chars().take_while(|&c| c != '\n');
    let quoted: String = start.take(QUOTED_CHARACTERS).collect();
    format!("cannot parse `{}`", quoted.trim_end())
}
