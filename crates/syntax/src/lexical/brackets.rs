//! Pairs brackets, and finds the likely place of one that has no partner.
//!
//! A lost brace comes to light only at the end of the file, because each brace after it pairs with
//! the wrong one. The first of those pairs is known by its indentation, and gets the blame.

use super::lexer::words;
use super::mistake::Mistake;

/// These stand for keywords such as `do` and `end`, which pair as brackets do.
pub(crate) const BLOCK_START: u8 = 1;
pub(crate) const BLOCK_END: u8 = 2;
const BLOCK: usize = 3;
const OPENERS: [u8; 4] = [b'(', b'[', b'{', BLOCK_START];
const CLOSERS: [u8; 4] = [b')', b']', b'}', BLOCK_END];

#[derive(Clone, Copy)]
struct Bracket {
    /// The index into [`OPENERS`] and [`CLOSERS`].
    kind: usize,
    offset: usize,
    /// The indentation of the statement that holds the bracket.
    indent: usize,
}

#[derive(Default)]
struct Pairing<'a> {
    code: &'a [u8],
    open: Vec<Bracket>,
    /// For each kind, the number of its brackets in `open`.
    depths: [usize; 4],
    /// For each kind, how many more closers than openers the text has, less those reported.
    surplus: [isize; 4],
    /// For each kind, the openers whose closer lines up with an outer opener, in closing order.
    closed_late: [Vec<usize>; 4],
    /// For each kind, the first closer in the latest outermost pair that is indented too deeply.
    closed_early: [Option<usize>; 4],
    mistakes: Vec<Mistake>,
}

/// `code` must hold no comments or strings. `marked` is the same code, with its blocks marked.
pub(crate) fn unpaired(marked: &[u8], code: &[u8]) -> Vec<Mistake> {
    let count = |byte| memchr::memchr_iter(byte, marked).count() as isize;
    let mut pairing = Pairing {
        code,
        surplus: [0, 1, 2, BLOCK].map(|kind| count(CLOSERS[kind]) - count(OPENERS[kind])),
        ..Pairing::default()
    };
    let mut start = 0;
    for line in marked.split(|&byte| byte == b'\n') {
        let margin = line.len() - line.trim_ascii_start().len();
        let mut indent = margin;
        for (column, byte) in line.iter().enumerate().skip(margin) {
            let (kind, opens) = match byte {
                b'(' => (0, true),
                b'[' => (1, true),
                b'{' => (2, true),
                b')' => (0, false),
                b']' => (1, false),
                b'}' => (2, false),
                &BLOCK_START => (BLOCK, true),
                &BLOCK_END => (BLOCK, false),
                _ => continue,
            };
            let offset = start + column;
            let bracket = Bracket {
                kind,
                offset,
                indent,
            };
            if opens {
                pairing.push(bracket);
            } else if let Some(opener) = pairing.close(bracket, column == margin) {
                indent = indent.min(opener.indent);
            }
        }
        start += line.len() + 1;
    }
    while !pairing.open.is_empty() {
        pairing.abandon_innermost(code.len());
    }
    pairing.mistakes
}

impl Pairing<'_> {
    /// Returns a bracket, or the keyword that stands for one, as it is written.
    fn spell(&self, kind: usize, offset: usize) -> String {
        let keyword = (kind == BLOCK).then(|| words(&self.code[offset..]).next());
        let keyword = keyword.flatten().filter(|(start, _)| *start == 0);
        let bytes = keyword.map_or(&self.code[offset..=offset], |(_, word)| word);
        String::from_utf8_lossy(bytes).into_owned()
    }

    fn push(&mut self, opener: Bracket) {
        if self.depths[opener.kind] == 0 {
            self.closed_early[opener.kind] = None;
        }
        self.depths[opener.kind] += 1;
        self.open.push(opener);
    }

    fn pop(&mut self) -> Option<Bracket> {
        self.open.pop().inspect(|it| self.depths[it.kind] -= 1)
    }

    /// Returns the closer's partner, if it has one.
    fn close(&mut self, closer: Bracket, starts_line: bool) -> Option<Bracket> {
        let kind = closer.kind;
        while self.open.last().is_none_or(|it| it.kind != kind) {
            let unclosed = self
                .open
                .last()
                .copied()
                .filter(|it| it.kind != BLOCK && self.surplus[it.kind] < 0);
            let is_stray = self.depths[kind] == 0 || self.surplus[kind] > 0;
            if !is_stray {
                self.abandon_innermost(closer.offset);
                continue;
            }
            self.surplus[kind] -= 1;
            let found = self.spell(kind, closer.offset);
            // In `(a]`, one mistake explains both brackets.
            let (offset, message) = match unclosed {
                Some(opener) => {
                    self.pop();
                    self.surplus[opener.kind] += 1;
                    let wanted = CLOSERS[opener.kind] as char;
                    (
                        closer.offset,
                        format!("expected `{wanted}`, found `{found}`"),
                    )
                }
                None => {
                    let earlier = self.closed_early[kind]
                        .take()
                        .filter(|_| self.depths[kind] == 0);
                    (
                        earlier.unwrap_or(closer.offset),
                        format!("unmatched `{found}`"),
                    )
                }
            };
            let bytes = offset..closer.offset;
            self.mistakes.push(Mistake { bytes, message });
            return None;
        }
        let opener = self.pop()?;
        if starts_line && closer.indent > opener.indent {
            self.closed_early[kind].get_or_insert(closer.offset);
        }
        let lines_up = |outer: &Bracket| outer.indent == closer.indent;
        if starts_line && closer.indent < opener.indent && self.open.last().is_some_and(lines_up) {
            self.closed_late[kind].push(opener.offset);
        }
        Some(opener)
    }

    fn abandon_innermost(&mut self, noticed_at: usize) {
        let Some(Bracket { kind, offset, .. }) = self.pop() else {
            return;
        };
        self.surplus[kind] += 1;
        let suspects = &mut self.closed_late[kind];
        let inside = suspects.iter().rev().take_while(|&&it| it > offset).count();
        let blamed = suspects.drain(suspects.len() - inside..).next();
        let blamed = blamed.unwrap_or(offset);
        let opener = self.spell(kind, blamed);
        let message = match CLOSERS[kind] {
            BLOCK_END => format!("this line's `{opener}` is never closed"),
            closer => format!("missing `{}` for this line's `{opener}`", closer as char),
        };
        self.mistakes.push(Mistake {
            bytes: blamed..noticed_at,
            message,
        });
    }
}
