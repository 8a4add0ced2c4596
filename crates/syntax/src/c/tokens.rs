//! The tokens of a file, addressed by index, with their brackets paired.

use std::ops::Range;

use super::lexer::{Class, Token};

pub struct Tokens<'text> {
    source: &'text str,
    tokens: Vec<Token>,
    /// For an opening bracket, the index of its partner; otherwise 0.
    closers: Vec<u32>,
}

impl<'text> Tokens<'text> {
    pub fn new(source: &'text str, tokens: Vec<Token>) -> Self {
        let mut closers = vec![0; tokens.len()];
        let (mut braces, mut parentheses) = (Vec::new(), Vec::new());
        for (index, token) in tokens.iter().enumerate() {
            let opener = match source.as_bytes()[token.range().start] {
                b'{' => {
                    braces.push(index);
                    None
                }
                b'(' => {
                    parentheses.push(index);
                    None
                }
                b'}' => braces.pop(),
                b')' => parentheses.pop_if(|open| Some(&*open) > braces.last()),
                _ => None,
            };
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

    /// Empty past either end.
    pub fn text(&self, index: usize) -> &'text str {
        self.tokens
            .get(index)
            .map_or("", |token| &self.source[token.range()])
    }

    pub fn text_before(&self, index: usize) -> &'text str {
        self.text(index.wrapping_sub(1))
    }

    pub fn bytes(&self, index: usize) -> Range<usize> {
        self.tokens
            .get(index)
            .map_or(self.source.len()..self.source.len(), |token| token.range())
    }

    pub fn is_word(&self, index: usize) -> bool {
        self.tokens
            .get(index)
            .is_some_and(|token| token.class == Class::Word)
    }

    /// Whether the word is in capitals, as macros are by custom.
    pub fn is_capitals(&self, index: usize) -> bool {
        let text = self.text(index);
        self.is_word(index) && text.len() > 2 && !text.bytes().any(|b| b.is_ascii_lowercase())
    }

    /// How many lines below the token before it this one stands.
    pub fn breaks_before(&self, index: usize) -> usize {
        let start = index
            .checked_sub(1)
            .map_or(0, |previous| self.bytes(previous).end);
        self.source[start..self.bytes(index).start]
            .matches('\n')
            .count()
    }

    /// The index after this token, or after its partner when it opens a bracket.
    pub fn after(&self, index: usize) -> usize {
        self.closers
            .get(index)
            .map_or(index, |&closer| index.max(closer as usize))
            + 1
    }

    /// The index after a word and the arguments that follow it, if any do.
    pub fn after_call(&self, word: usize) -> usize {
        if self.text(word + 1) == "(" {
            self.after(word + 1)
        } else {
            word + 1
        }
    }

    /// The indices in `range` that are not inside brackets.
    pub fn outer(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(range.start), |&index| Some(self.after(index)))
            .take_while(move |&index| index < range.end)
    }

    /// The `}` that ends a block. An unclosed one ends at the next `}` in the first column.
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
