//! Finds the entries of YAML that holds the tags of Helm or Jinja.
//!
//! A line of tags stands for entries that are not there yet, or opens or closes a condition around
//! some. So it belongs to the entry above it if it lies deeper, or closes what that entry opens.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::layout::line_start;
use super::tree::{Node, Style, Tree};
use super::yaml;
use crate::symbol::Kind;

const TAG: &str = r"(?:\{\{(?:[^}]|\}[^}])*\}\}|\{%[^%]*%\})";

/// The group holds tags that fill their line.
static TAGS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"(?mR)(^(?:[ \t]*{TAG})+[ \t]*$)|{TAG}")).expect("a valid pattern")
});
/// The group holds a keyword that closes a block. The others open one.
static CONTROL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"\{[{%]-?\s*(?:(end\w*)|if|range|with|define|block|for|macro|raw)\b";
    Regex::new(pattern).expect("a valid pattern")
});
static ELSE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s*\{[{%]-?\s*(?:else|elif)\b").expect("a valid pattern"));
static INDENT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\bn?indent[ (](\d+)").expect("a valid pattern"));

struct TagLine {
    start: usize,
    end: usize,
    /// The column at which its output starts.
    column: usize,
    /// This many blocks are open before the line, and after it.
    depths: (isize, isize),
}

pub(super) fn parse(text: &str) -> Tree {
    let (mut lines, mut depth) = (Vec::new(), 0);
    let plain = TAGS.replace_all(text, |found: &Captures| {
        let Some(line) = found.get(1) else {
            return "_".repeat(found[0].len());
        };
        let (tags, before) = (line.as_str(), depth);
        let step = |it: Captures| if it.get(1).is_some() { -1 } else { 1 };
        depth += CONTROL.captures_iter(tags).map(step).sum::<isize>();
        let asked = INDENT.captures(tags).and_then(|it| it[1].parse().ok());
        lines.push(TagLine {
            start: line.start(),
            end: line.start() + tags.trim_end().len(),
            column: asked.unwrap_or(tags.len() - tags.trim_start().len()),
            depths: (before, depth),
        });
        " ".repeat(tags.len())
    });
    let mut tree = yaml::parse(&plain);
    for at in (0..tree.nodes.len()).rev() {
        let node = &mut tree.nodes[at];
        if node.style == Style::Block && node.kind != Kind::Document {
            node.bytes.end = end_with_tags(text, node, &lines);
        }
        if let (end, Some(parent)) = (node.bytes.end, node.parent) {
            let parent = &mut tree.nodes[parent].bytes;
            parent.end = parent.end.max(end);
        }
    }
    tree
}

/// Returns the end of the last line of tags that belongs to `node` and leaves no block open.
fn end_with_tags(text: &str, node: &Node, lines: &[TagLine]) -> usize {
    let after = |offset| &lines[lines.partition_point(|it| it.start < offset)..];
    let base = after(node.bytes.start).first().map_or(0, |it| it.depths.0);
    let column = node.bytes.start - line_start(text, node.bytes.start);
    let (mut end, mut passed) = (node.bytes.end, node.bytes.end);
    for line in after(end) {
        let is_idle = |it: &str| it.trim().is_empty() || it.trim().starts_with('#');
        let is_inside = line.column > column || line.depths.0 > base;
        let turns_outer_block = line.depths.0 == base && ELSE.is_match(&text[line.start..line.end]);
        if !is_inside
            || turns_outer_block
            || line.depths.1 < base
            || !text[passed..line.start].lines().all(is_idle)
        {
            break;
        }
        passed = line.end;
        if line.depths.1 == base {
            end = line.end;
        }
    }
    end
}
