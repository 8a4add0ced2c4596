//! A text made of some of a file's tokens, which remembers where each came from.

use super::tokens::Tokens;

#[derive(Default)]
pub struct Skeleton {
    text: String,
    /// For each run of adjacent tokens, its offset here and in the file.
    origins: Vec<(usize, usize)>,
    original_end: usize,
}

impl Skeleton {
    pub fn push(&mut self, tokens: &Tokens, index: usize) {
        let bytes = tokens.bytes(index);
        if self.text.is_empty() || bytes.start != self.original_end {
            self.text.push(' ');
            self.origins.push((self.text.len(), bytes.start));
        }
        self.text.push_str(tokens.text(index));
        self.original_end = bytes.end;
    }

    /// Adds a block's braces without what lies between, and returns the index after it.
    pub fn push_emptied(&mut self, tokens: &Tokens, open: usize) -> usize {
        let close = tokens.block_end(open);
        self.push(tokens, open);
        if close > open {
            self.push(tokens, close);
        }
        close + 1
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn original_offset(&self, offset: usize) -> usize {
        let runs = self.origins.partition_point(|&(start, _)| start <= offset);
        self.origins[..runs]
            .last()
            .map_or(0, |&(start, original)| original + offset - start)
    }
}
