//! Turns the text that an edit gives into entries that fit beside, or in place of, a node.
//!
//! The text may come with its indentation or without, and with its comma or without. In place of
//! a key, it may be the value alone.

use itertools::Itertools;

use super::block::opens_block_scalar;
use super::change::Entries;
use crate::data::format::Format;
use crate::data::layout::{indentation, line_start};
use crate::data::parse::parse;
use crate::data::tree::{Node, Style, Tree};
use crate::symbol::Kind;

/// Text that is written from the left margin indents its first level by this much at most.
const MAX_INDENT_STEP: usize = 4;

/// The node that new text goes beside, or replaces.
pub(super) struct Site<'a> {
    pub format: Format,
    pub text: &'a str,
    pub tree: &'a Tree,
    pub at: usize,
    /// The node's dotted key or header goes on for this many steps past the path that was asked for.
    pub extra_steps: usize,
}

/// A text that has been parsed by itself.
struct Parsed {
    /// The outermost entries.
    nodes: Vec<Node>,
    /// The offset of the text in what was parsed.
    offset: usize,
}

impl Site<'_> {
    fn node(&self) -> &Node {
        &self.tree.nodes[self.at]
    }

    pub fn inserted(&self, new: &str) -> Result<Entries, String> {
        let (new, given) = (&trimmed(new), new);
        let is_scalar_or_keys = self.node().kind != Kind::Key && self.node().style == Style::Block;
        (self.entries(new))
            .or_else(|| is_scalar_or_keys.then(|| self.under_head(new))?)
            .map(|it| self.with_final_line_end(it, given))
            .ok_or_else(|| self.expectation())
    }

    pub fn replacement(&self, new: &str) -> Result<Entries, String> {
        let (new, given) = (trimmed(new), new);
        let new = self.without_repeated_comment(&new);
        if self.is_ambiguous(new) {
            let key = &self.node().name;
            return Err(format!(
                "`new` could go under {key} or in its place. Start it with `{key}:` to keep that key, or else delete the key and insert `new` after it"
            ));
        }
        // In TOML, an array such as `["a"]` would pass for a header.
        let is_toml_key = self.format == Format::Toml && self.node().style == Style::Block;
        let value = || self.under_head(self.value_of_last_step(new).unwrap_or(new));
        if let Some(entries) = is_toml_key.then(value).flatten() {
            return Ok(entries);
        }
        (self.entries(new).filter(|_| !self.is_own_content(new)))
            .or_else(|| self.under_head(new))
            .map(|it| self.with_final_line_end(it, given))
            .ok_or_else(|| match (self.node().style, self.node().kind) {
                (Style::Flow | Style::Block, Kind::Key) => {
                    self.expectation() + ". A value alone will do too; a string needs its quotes, and an object its braces"
                }
                _ => self.expectation(),
            })
    }

    /// Returns the value of `b = 1`, where that is given for the dotted key `a.b`.
    fn value_of_last_step<'n>(&self, new: &'n str) -> Option<&'n str> {
        let (key, value) = new.split_once('=')?;
        let head = self.head()?;
        let (_, last) = head.strip_suffix('=')?.rsplit_once('.')?;
        (key.trim() == last.trim()).then_some(value)
    }

    /// Drops the first lines of `new` if they repeat the comment above the node.
    fn without_repeated_comment<'n>(&self, new: &'n str) -> &'n str {
        let is_comment = |line: &&str| {
            ["#", "//"]
                .iter()
                .any(|it| line.trim_start().starts_with(it))
        };
        let comment = Vec::from_iter(new.split_inclusive('\n').take_while(is_comment));
        let above = self.text[..line_start(self.text, self.node().bytes.start)].lines();
        let above = above.rev().take(comment.len()).map(str::trim);
        match above.eq(comment.iter().rev().map(|it| it.trim())) {
            true => &new[comment.concat().len()..],
            false => new,
        }
    }

    /// At the end of a YAML file, a block scalar's value has a final line end only if the file does.
    fn with_final_line_end(&self, mut entries: Entries, given: &str) -> Entries {
        let ends_file = self.node().bytes.end == self.text.len();
        let has_scalar = self.format == Format::Yaml && opens_block_scalar(&entries.text);
        if ends_file && has_scalar && given.ends_with('\n') && entries.tail.is_empty() {
            entries.text.push('\n');
        }
        entries
    }

    fn expectation(&self) -> String {
        let node = self.node();
        let what = match (node.style, node.kind, self.format) {
            (Style::Table, ..) => "a table under its `[header]`; a key goes beside another key",
            (_, Kind::Key, Format::Json) => "`\"key\": value`, in JSON",
            (_, Kind::Key, Format::Yaml) => "`key: value`, in YAML",
            (_, Kind::Key, Format::Toml) => "`key = value`, in TOML",
            (_, _, Format::Json) => "a JSON value",
            (_, _, Format::Yaml) => "a YAML value",
            (_, _, Format::Toml) => "a TOML value",
        };
        format!("`new` must be {what}. Check its quotes, brackets and indentation")
    }

    /// Parses `new` as it would be among the node's siblings.
    fn parse(&self, new: &str) -> Option<Parsed> {
        let node = self.node();
        let (open, close) = match (node.style, node.kind) {
            (Style::Flow, Kind::Key) => ("{", "\n}"),
            (Style::Flow, _) => ("[", "\n]"),
            _ => ("", "\n"),
        };
        let has_key = self.format == Format::Toml && node.style == Style::Flow;
        let open = [if has_key { "key = " } else { "" }, open].concat();
        let whole = [&open, new, close].concat();
        // The outline of TOML passes over a value that is missing or malformed.
        if self.format == Format::Toml && toml_edit::Document::parse(&whole[..]).is_err() {
            return None;
        }
        let mut tree = parse(self.format, &whole).ok()?;
        tree.nodes.retain(|it| it.parent == has_key.then_some(0));
        (tree.error.is_none()).then_some(Parsed {
            nodes: tree.nodes,
            offset: open.len(),
        })
    }

    /// Takes `new` as whole entries, if it is of the node's kind.
    fn entries(&self, new: &str) -> Option<Entries> {
        let node = self.node();
        let Parsed { nodes, offset } = self.parse(new)?;
        let is_alike = nodes.first().is_some_and(|first| match node.style {
            Style::Table => first.style == Style::Table,
            Style::Block if self.format == Format::Yaml => {
                (first.kind, first.style) == (node.kind, node.style)
            }
            _ => true,
        });
        let fits = match node.kind {
            Kind::Document => new.starts_with("---"),
            _ => is_alike,
        };
        // In YAML's `{a: 1}`, a lone value would pass for a key that has none.
        let is_bare = |it: &Node| it.kind == Kind::Key && !new_has_colon(new, it, offset);
        if !fits || self.format == Format::Yaml && nodes.iter().any(is_bare) {
            return None;
        }
        let last = nodes.last().filter(|_| node.kind != Kind::Document);
        let end = last.map_or(new.len(), |it| (it.bytes.end - offset).min(new.len()));
        let mut tail = new[end..].to_owned();
        if let Some(comma) = last.and_then(|it| it.comma) {
            tail.remove(comma - offset - end);
        }
        let from = self.given_indentation(new);
        Some(Entries {
            text: self.indented(new[..end].trim_start(), from),
            tail: self.indented(&tail, from),
        })
    }

    /// Returns whether `new`, which has keys, is meant as the node's value instead of its successor.
    fn is_own_content(&self, new: &str) -> bool {
        let node = self.node();
        let is_key = node.kind == Kind::Key && node.style != Style::Table;
        let Some(Parsed { nodes: keys, .. }) = is_key.then(|| self.parse(new)).flatten() else {
            return false;
        };
        let is_given = |name: &String| keys.iter().any(|it| it.name == *name);
        let children = Vec::from_iter(
            self.tree
                .children(Some(self.at))
                .map(|at| &self.tree.nodes[at]),
        );
        let has_child = |name: &String| children.iter().any(|it| it.name == *name);
        if is_given(&node.name) {
            return keys.len() > 1 && keys.iter().all(|it| has_child(&it.name));
        }
        let is_yaml_block = (self.format, node.style) == (Format::Yaml, Style::Block);
        let is_deeper = leading_space(new).len() > self.own_indentation().len();
        keys.iter().any(|it| has_child(&it.name))
            || is_yaml_block && (self.is_prose(new) || is_deeper && self.is_mapping())
    }

    fn is_mapping(&self) -> bool {
        let first = self.tree.children(Some(self.at)).next();
        first.is_some_and(|at| self.tree.nodes[at].kind == Kind::Key)
    }

    /// In place of a YAML mapping, `k: v` may be its new content as well as its successor.
    fn is_ambiguous(&self, new: &str) -> bool {
        let node = self.node();
        let is_key =
            (self.format, node.style, node.kind) == (Format::Yaml, Style::Block, Kind::Key);
        let keys = (is_key && self.is_mapping())
            .then(|| self.parse(new))
            .flatten()
            .map_or_else(Vec::new, |it| it.nodes);
        let is_flat = |first: &Node| {
            let text = new.get(first.bytes.clone()).unwrap_or_default();
            (first.kind, first.style) == (Kind::Key, Style::Block) && !text.contains(['\n', '{'])
        };
        keys.first().is_some_and(is_flat)
            && keys.iter().all(|it| it.name != node.name)
            && !self.is_own_content(new)
    }

    /// Recognises a YAML string that lacks its quotes. No one means `echo "status` as the key of
    /// `echo "status: ok"`.
    fn is_prose(&self, new: &str) -> bool {
        let is_scalar = self.tree.children(Some(self.at)).next().is_none();
        let key = new
            .trim_start()
            .split_once(": ")
            .map_or("", |it| it.0.trim_end());
        is_scalar
            && key.contains(' ')
            && key.starts_with(char::is_alphanumeric)
            && !key.contains('\n')
    }

    /// Returns the key, dash or header that a value alone goes under.
    fn head(&self) -> Option<String> {
        let node = self.node();
        let head = &self.text[node.bytes.start..node.head_end];
        if self.extra_steps == 0 {
            return Some(head.to_owned());
        }
        let path = head.strip_suffix('=')?;
        let keys = toml_edit::Key::parse(path.trim()).ok()?;
        let kept = keys.get(..keys.len().checked_sub(self.extra_steps)?)?;
        let kept = kept.iter().map(toml_edit::Key::display_repr).join(".");
        Some(kept + &head[path.trim_end().len()..])
    }

    /// Takes `value` as what follows the node's own key, dash or header.
    fn under_head(&self, value: &str) -> Option<Entries> {
        let (node, head) = (self.node(), self.head()?);
        if value.lines().all(|it| it.trim_start().starts_with('#')) && node.style != Style::Table {
            return None;
        }
        let rest = &self.text[node.head_end..node.bytes.end];
        let own = self.own_indentation();
        let base = leading_space(value);
        let shifted = |deeper: &str| shift(value.trim_start(), base, &format!("{own}{deeper}"));
        let is_block = || {
            let first = self.parse(value).and_then(|it| it.nodes.into_iter().next());
            first.is_some_and(|it| it.style == Style::Block)
        };
        let whole = match (self.format, node.style, node.kind) {
            (_, _, Kind::Document) => format!("---\n{value}"),
            (_, Style::Table, _) => format!("{own}{head}\n{value}"),
            (Format::Yaml, Style::Block, Kind::Item) => format!("{own}- {}", shifted("  ")),
            (Format::Yaml, Style::Block, _) if is_block() && !self.is_prose(value) => {
                let first = self.tree.children(Some(self.at)).next();
                let given =
                    first.and_then(|at| indentation(self.text, self.tree.nodes[at].bytes.start));
                let step = " ".repeat(given.map_or(0, str::len).saturating_sub(own.len()).max(2));
                // The anchor and the comment on the key's line stay.
                let kept = rest
                    .lines()
                    .next()
                    .filter(|_| given.is_some() && !rest.contains(['[', '{']));
                let kept = kept.unwrap_or_default();
                format!("{own}{head}{kept}\n{own}{step}{}", shifted(&step))
            }
            (_, _, Kind::Item) => return None,
            (Format::Yaml, ..) => {
                let anchor = rest.split_whitespace().next();
                let anchor = anchor
                    .filter(|it| it.starts_with('&') && !value.trim().starts_with(['&', '*']));
                let anchor = anchor.map(|it| format!("{it} ")).unwrap_or_default();
                format!("{own}{head} {anchor}{}", shifted(""))
            }
            (Format::Json, ..) => {
                let value = self.indented(value.trim_start(), self.given_indentation(value));
                format!("{own}{head}{}{value}", leading_space(rest))
            }
            (Format::Toml, ..) => {
                format!("{own}{head}{}{}", leading_space(rest), value.trim_start())
            }
        };
        self.entries(&whole)
    }

    /// Returns the indentation of the lines that start beside the node.
    fn own_indentation(&self) -> String {
        let start = self.node().bytes.start;
        match (indentation(self.text, start), self.node().style) {
            (Some(indent), _) => indent.to_owned(),
            (None, Style::Block) => " ".repeat(start - line_start(self.text, start)),
            (None, _) => leading_space(&self.text[line_start(self.text, start)..]).to_owned(),
        }
    }

    /// Returns the indentation that `new` was written for, or `None` if that is the file's own.
    /// A first line may lack the indentation that the others have.
    fn given_indentation<'n>(&self, new: &'n str) -> Option<&'n str> {
        let first = leading_space(new);
        if !first.is_empty() || !new.contains('\n') {
            return Some(first);
        }
        let least = |text: &str| {
            let rest = text.lines().skip(1).filter(|it| !it.trim().is_empty());
            rest.map(|it| leading_space(it).len()).min()
        };
        let (node, own) = (self.node(), self.own_indentation().len());
        let is_in_place = match (node.style, node.kind) {
            (Style::Flow, _) => least(new) >= Some(own),
            (_, Kind::Key) => {
                let is_as_before = least(new) == least(&self.text[node.bytes.clone()]);
                least(new) > Some(own) && (is_as_before || least(new) > Some(MAX_INDENT_STEP))
            }
            _ => false,
        };
        (!is_in_place).then_some(first)
    }

    /// TOML's lines are never shifted, since they may lie in a string.
    fn indented(&self, new: &str, from: Option<&str>) -> String {
        match from.filter(|_| self.format != Format::Toml && new.contains('\n')) {
            Some(from) => shift(new, from, &self.own_indentation()),
            None => new.to_owned(),
        }
    }
}

fn new_has_colon(new: &str, key: &Node, offset: usize) -> bool {
    let head = new.get(..key.head_end - offset);
    key.style == Style::Block || head.is_some_and(|it| it.ends_with(':'))
}

/// Drops the empty lines around `new`, and gives it LF line ends.
fn trimmed(new: &str) -> String {
    let new = new.replace("\r\n", "\n");
    let start = line_start(&new, new.len() - new.trim_start().len());
    let end = new.trim_end().len().max(start);
    let line_end = new[end..].find('\n').map_or(new.len(), |it| end + it);
    new[start..line_end].to_owned()
}

fn leading_space(text: &str) -> &str {
    &text[..text.len() - text.trim_start_matches([' ', '\t']).len()]
}

/// Swaps the indentation `from` for `to` in each line but the first.
fn shift(text: &str, from: &str, to: &str) -> String {
    let mut lines = text.split_inclusive('\n');
    let mut shifted = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        match line.strip_prefix(from).filter(|_| line != "\n") {
            Some(rest) => shifted.extend([to, rest]),
            None => shifted.push_str(line),
        }
    }
    shifted
}
