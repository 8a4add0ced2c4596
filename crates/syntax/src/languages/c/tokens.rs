//! The tokens of a file, addressed by index, with their brackets paired.

use std::ops::Range;

use super::lexer::{Class, Token};

pub struct Tokens<'text> {
    source: &'text str,
    tokens: Vec<Token>,
    /// Holds the index of the closing bracket for each opening one, and 0 for other tokens.
    closers: Vec<u32>,
}

impl<'text> Tokens<'text> {
    pub fn new(source: &'text str, tokens: Vec<Token>) -> Self {
        let mut closers = vec![0; tokens.len()];
        let (mut braces, mut parentheses) = (Vec::new(), Vec::new());
        for (index, token) in tokens.iter().enumerate() {
            let mut opener = None;
            match source.as_bytes()[token.range().start] {
                b'{' => braces.push(index),
                b'(' => parentheses.push(index),
                b'}' => opener = braces.pop(),
                b')' => opener = parentheses.pop_if(|open| Some(&*open) > braces.last()),
                _ => {}
            }
            if let Some(opener) = opener {
                closers[opener] = index as u32;
                parentheses.truncate(parentheses.partition_point(|&open| open < opener));
            }
        }
        Self {
            source,
            tokens,
            closers,
        }
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// Returns a token's text, which is empty for an index past either end.
    pub fn text(&self, index: usize) -> &'text str {
        let token = self.tokens.get(index);
        token.map_or("", |token| &self.source[token.range()])
    }

    pub fn text_before(&self, index: usize) -> &'text str {
        self.text(index.wrapping_sub(1))
    }

    pub fn bytes(&self, index: usize) -> Range<usize> {
        let end = self.source.len();
        self.tokens.get(index).map_or(end..end, |it| it.range())
    }

    pub fn is_word(&self, index: usize) -> bool {
        self.tokens.get(index).map(|token| token.class) == Some(Class::Word)
    }

    /// Returns whether the token is a word in capitals, as macros are by convention.
    pub fn is_capitals(&self, index: usize) -> bool {
        let text = self.text(index);
        self.is_word(index) && text.len() > 2 && !text.bytes().any(|b| b.is_ascii_lowercase())
    }

    /// Counts the line breaks between a token and the one before it.
    pub fn breaks_before(&self, index: usize) -> usize {
        let start = index.checked_sub(1).map_or(0, |it| self.bytes(it).end);
        let gap = &self.source[start..self.bytes(index).start];
        gap.matches('\n').count()
    }

    /// Returns the index after a token or, if it opens a bracket, after the closing one.
    pub fn after(&self, index: usize) -> usize {
        let closer = self.closers.get(index).copied().unwrap_or(0);
        index.max(closer as usize) + 1
    }

    /// Returns the index after a word and its arguments, if it has any.
    pub fn after_call(&self, word: usize) -> usize {
        match self.text(word + 1) {
            "(" => self.after(word + 1),
            _ => word + 1,
        }
    }

    /// Returns the indices in `range` that are not inside brackets.
    pub fn outer(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(range.start), |&index| Some(self.after(index)))
            .take_while(move |&index| index < range.end)
    }

    /// Returns the index of a block's `}`. An unclosed block ends at the next `}` in column one.
    pub fn block_end(&self, open: usize) -> usize {
        if self.closers[open] != 0 {
            return self.closers[open] as usize;
        }
        let starts_line = |index| self.source[..self.bytes(index).start].ends_with('\n');
        (open + 1..self.len())
            .find(|&index| self.text(index) == "}" && starts_line(index))
            .unwrap_or(self.len() - 1)
    }
}
