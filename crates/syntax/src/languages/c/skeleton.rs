//! A skeleton is a text made of some of a file's tokens. It remembers where each came from.

use std::ops::Range;

use super::tokens::Tokens;

#[derive(Default)]
pub struct Skeleton {
    pub text: String,
    /// Each run of adjacent tokens has an entry: its offset in `text`, and its offset in the file.
    origins: Vec<(usize, usize)>,
    original_end: usize,
}

impl Skeleton {
    /// Adds a run of tokens, and returns the index after it.
    pub fn push(&mut self, tokens: &Tokens, run: Range<usize>) -> usize {
        for index in run.clone() {
            let bytes = tokens.bytes(index);
            if self.text.is_empty() || bytes.start != self.original_end {
                self.text.push(' ');
                self.origins.push((self.text.len(), bytes.start));
            }
            self.text.push_str(tokens.text(index));
            self.original_end = bytes.end;
        }
        run.end
    }

    /// Adds a block's braces without what lies between, and returns the index after it.
    pub fn push_emptied(&mut self, tokens: &Tokens, open: usize) -> usize {
        let close = tokens.block_end(open);
        self.push(tokens, open..open + 1);
        self.push(tokens, close.max(open + 1)..close + 1)
    }

    pub fn original_offset(&self, offset: usize) -> usize {
        let runs = self.origins.partition_point(|&(start, _)| start <= offset);
        let run = self.origins[..runs].last();
        run.map_or(0, |&(start, original)| original + offset - start)
    }
}
