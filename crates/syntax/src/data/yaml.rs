//! Finds the entries of YAML.
//!
//! This reads the scanner's tokens, because the parser's events do not say where a `-`, a comma or
//! an anchor lies. An alias is a value like any other, and is not followed.

use std::iter::Peekable;

use serde_saphyr::granit_parser::{Options, Scanner, StrInput, Token, TokenType as T};

use super::path;
use super::tree::{MAX_DEPTH, Stop, Style, Tree};
use crate::symbol::Kind;

pub(super) fn parse(text: &str) -> Tree {
    let mut options = Options::default();
    options.set_emit_comments(false);
    let mut parser = Parser {
        text,
        tokens: Scanner::with_options(StrInput::new(text), options).peekable(),
        end: 0,
        depth: 0,
        tree: Tree::default(),
    };
    let result = parser.stream();
    let mut tree = parser.tree.finish(text, result);
    // A lone document is no level of its own.
    if tree.children(None).count() == 1 {
        tree.nodes.remove(0);
        for node in &mut tree.nodes {
            node.parent = node.parent.and_then(|it| it.checked_sub(1));
        }
    }
    tree
}

struct Parser<'a> {
    text: &'a str,
    tokens: Peekable<Scanner<'a, StrInput<'a>>>,
    /// The last token that has any text ends here.
    end: usize,
    depth: usize,
    tree: Tree,
}

impl<'a> Parser<'a> {
    /// Returns the offset of the next character that is neither white space nor in a comment.
    fn next_start(&self) -> usize {
        let mut rest = &self.text[self.end..];
        loop {
            rest = rest.trim_start_matches([' ', '\t', '\r', '\n', '\u{feff}']);
            match rest.starts_with('#') {
                true => rest = rest.trim_start_matches(|c| c != '\n' && c != '\r'),
                false => return self.text.len() - rest.len(),
            }
        }
    }

    fn stop(&self) -> Stop {
        Stop(self.next_start())
    }

    fn sees(&mut self, is_wanted: fn(&T) -> bool) -> bool {
        matches!(self.tokens.peek(), Some(Ok(token)) if is_wanted(token.token_type()))
    }

    fn take(&mut self, is_wanted: fn(&T) -> bool) -> Option<Token<'a>> {
        self.sees(is_wanted).then(|| self.tokens.next()?.ok())?
    }

    /// Takes a token that is spelt `mark`, or that the scanner only inferred.
    fn take_mark(&mut self, mark: &str, is_wanted: fn(&T) -> bool) -> bool {
        let is_there = self.take(is_wanted).is_some();
        if is_there && self.text[self.next_start()..].starts_with(mark) {
            self.end = self.next_start() + mark.len();
        }
        is_there
    }

    /// Takes a token whose span is its text.
    fn take_text(&mut self, is_wanted: fn(&T) -> bool) -> Option<Token<'a>> {
        let token = self.take(is_wanted)?;
        let (start, end) = (self.next_start(), token.span().end.byte_offset()?);
        let text = self.text.get(start..end).unwrap_or_default();
        let content = text.trim_end_matches([' ', '\t', '\r', '\n']);
        // A block scalar keeps its last line whole, and with `+` the empty lines after it.
        let length = match text.as_bytes() {
            [b'|' | b'>', b'+', ..] | [b'|' | b'>', b'0'..=b'9', b'+', ..] => {
                let kept = text.rfind('\n').map_or(text, |end| &text[..end]);
                kept.strip_suffix('\r').unwrap_or(kept).len()
            }
            [b'|' | b'>', ..] => (text[content.len()..].find(['\r', '\n']))
                .map_or(text.len(), |spaces| content.len() + spaces),
            _ => 0,
        };
        if !content.is_empty() {
            self.end = start + length.max(content.len());
        }
        Some(token)
    }

    fn stream(&mut self) -> Result<(), Stop> {
        self.take(|it| matches!(it, T::StreamStart { .. }));
        let is_directive = |it: &T| {
            matches!(
                it,
                T::VersionDirective { .. } | T::TagDirective { .. } | T::ReservedDirective { .. }
            )
        };
        let (mut count, mut may_start) = (0, true);
        while !self.sees(|it| matches!(it, T::StreamEnd { .. })) {
            if self.take_text(is_directive).is_some()
                || self.take_mark("...", |it| matches!(it, T::DocumentEnd { .. }))
            {
                may_start = true;
                continue;
            }
            let start = self.next_start();
            if !self.take_mark("---", |it| matches!(it, T::DocumentStart { .. })) && !may_start {
                return Err(self.stop());
            }
            may_start = false;
            let (head, before) = (start..self.end.max(start), self.end);
            let form = (Kind::Document, Style::Block);
            let document = self.tree.open(None, path::index(count), form, head)?;
            self.value(document, false)?;
            // Empty documents, as after a final `---`, are not counted.
            if self.end == before {
                self.tree.nodes.truncate(document);
            } else {
                count += 1;
            }
        }
        Ok(())
    }

    /// Reads a value, which may be empty, and ends `owner` with it. Returns a scalar's text.
    fn value(&mut self, owner: usize, is_of_key: bool) -> Result<Option<String>, Stop> {
        if self.depth == MAX_DEPTH {
            return Err(self.stop());
        }
        self.depth += 1;
        let is_property = |it: &T| matches!(it, T::Anchor { .. } | T::Tag { .. });
        while self.take_text(is_property).is_some() {}
        let token = self.take_text(|it| matches!(it, T::Scalar { .. } | T::Alias { .. }));
        let scalar = match token.map(|it| it.into_parts().1) {
            Some(T::Scalar { value, .. }) => Some(value.into_owned()),
            Some(_) => None,
            None => self.collection(owner, is_of_key).map(|()| None)?,
        };
        self.depth -= 1;
        self.tree.nodes[owner].bytes.end = self.end;
        Ok(scalar)
    }

    fn collection(&mut self, owner: usize, is_of_key: bool) -> Result<(), Stop> {
        if self.take_mark("[", |it| matches!(it, T::FlowSequenceStart { .. })) {
            return self.flow(owner, Kind::Item);
        }
        if self.take_mark("{", |it| matches!(it, T::FlowMappingStart { .. })) {
            return self.flow(owner, Kind::Key);
        }
        if (self.take(|it| matches!(it, T::BlockMappingStart { .. }))).is_some() {
            while self.sees(|it| matches!(it, T::Key { .. } | T::Value { .. })) {
                self.pair(owner, Style::Block)?;
            }
        } else if (self.take(|it| matches!(it, T::BlockSequenceStart { .. }))).is_some() {
            self.items(owner)?;
        } else {
            // A key's list need not be indented, and then has no start or end.
            return if is_of_key { self.items(owner) } else { Ok(()) };
        }
        let end = self.take(|it| matches!(it, T::BlockEnd { .. }));
        end.map(drop).ok_or_else(|| self.stop())
    }

    fn items(&mut self, owner: usize) -> Result<(), Stop> {
        let mut count = 0;
        while self.take_mark("-", |it| matches!(it, T::BlockEntry { .. })) {
            let (form, head) = ((Kind::Item, Style::Block), self.end.max(1) - 1..self.end);
            let item = (self.tree).open(Some(owner), path::index(count), form, head)?;
            self.value(item, false)?;
            count += 1;
        }
        Ok(())
    }

    fn flow(&mut self, owner: usize, kind: Kind) -> Result<(), Stop> {
        let (close, is_close): (_, fn(&T) -> bool) = match kind {
            Kind::Item => ("]", |it| matches!(it, T::FlowSequenceEnd { .. })),
            _ => ("}", |it| matches!(it, T::FlowMappingEnd { .. })),
        };
        let mut count = 0;
        while !self.take_mark(close, is_close) {
            let (start, node) = (self.next_start(), self.tree.nodes.len());
            if kind == Kind::Item {
                let (name, form) = (path::index(count), (kind, Style::Flow));
                self.tree.open(Some(owner), name, form, start..start)?;
                self.value(node, false)?;
            } else {
                self.pair(owner, Style::Flow)?;
            }
            if self.end <= start {
                self.tree.nodes.truncate(node);
                return Err(self.stop());
            }
            if self.take_mark(",", |it| matches!(it, T::FlowEntry { .. })) {
                self.tree.nodes[node].comma = Some(self.end - 1);
            } else if !self.sees(is_close) {
                return Err(self.stop());
            }
            count += 1;
        }
        Ok(())
    }

    fn pair(&mut self, owner: usize, style: Style) -> Result<(), Stop> {
        let start = self.next_start();
        let key = self.take(|it| matches!(it, T::Key { .. }));
        if key.is_some_and(|it| !it.span().is_empty()) {
            self.end = start + "?".len();
        }
        let form = (Kind::Key, style);
        let node = (self.tree).open(Some(owner), path::key(""), form, start..start)?;
        let scalar = self.value(node, style == Style::Block)?;
        // A key that is itself a collection is named by its text, and has no entries.
        self.tree.nodes.truncate(node + 1);
        let name = path::key((scalar.as_deref()).unwrap_or(&self.text[start..self.end.max(start)]));
        let has_value = self.take_mark(":", |it| matches!(it, T::Value { .. }));
        let entry = &mut self.tree.nodes[node];
        (entry.name, entry.head_end) = (name, self.end.max(start));
        entry.bytes.end = entry.head_end;
        if has_value {
            entry.bytes.end = usize::MAX;
            self.value(node, style == Style::Block)?;
        }
        Ok(())
    }
}
