//! Splits output into numbered lines, from the place where an earlier reply ended.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::RangeInclusive;

use super::prompt::is_prompt;

/// A place in a job's output. It counts lines, since masking a secret later moves every byte.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Position {
    ended_lines: usize,
    /// The start and the length of the next line, as far as it had been printed.
    unfinished: (String, usize),
}

/// A line, together with the equal ones that follow it.
pub(super) struct RawLine {
    pub number: usize,
    /// This is only the start of a very long line, whose size is `length`.
    pub text: String,
    pub length: usize,
    pub repeats: usize,
}

impl RawLine {
    pub fn last_number(&self) -> usize {
        self.number + self.repeats
    }

    pub fn is_clipped(&self) -> bool {
        self.text.len() < self.length
    }

    /// Gives the first `limit` bytes, and counts the other bytes and the repeats.
    pub fn render(&self, limit: usize) -> String {
        let kept = &self.text[..self.text.floor_char_boundary(limit)];
        let line = match self.length - kept.len() {
            0 => format!("{kept}\n"),
            more => format!("{kept}[… {more} more bytes]\n"),
        };
        if self.repeats <= 1 {
            return line.repeat(self.repeats + 1);
        }
        let note = format!("[the line above, {} more times]\n", self.repeats);
        match self.repeats.saturating_mul(line.len()) <= note.len() {
            true => line.repeat(self.repeats + 1),
            false => line + &note,
        }
    }
}

/// What was read. `lines` is empty if nothing followed the start.
pub(super) struct Extent {
    pub lines: RangeInclusive<usize>,
    pub bytes: usize,
    pub ends_on_prompt: bool,
    pub end: Position,
}

/// Calls `visit` with the first `limit` bytes of each line that follows `start`.
pub(super) fn read_lines(
    output: impl Read,
    start: Position,
    limit: usize,
    mut visit: impl FnMut(RawLine),
) -> io::Result<Extent> {
    let mut output = BufReader::with_capacity(64 << 10, output);
    let mut end = Position::default();
    while end.ended_lines < start.ended_lines && output.skip_until(b'\n')? > 0 {
        end.ended_lines += 1;
    }
    let (mut first, mut number) = (end.ended_lines + 1, end.ended_lines);
    let (mut buffer, mut bytes, mut ends_on_prompt) = (Vec::new(), 0, false);
    let mut pending: Option<RawLine> = None;
    while let Some((mut length, is_ended)) = read_line(&mut output, limit, &mut buffer)? {
        let mut text = buffer.utf8_chunks().next().map_or("", |it| it.valid());
        number += 1;
        match is_ended {
            true => end.ended_lines = number,
            false => end.unfinished = (text.to_owned(), length),
        }
        let (shown, shown_length) = &start.unfinished;
        if number == start.ended_lines + 1 && *shown_length > 0 {
            if length == *shown_length && (text.starts_with(shown) || shown.starts_with(text)) {
                first += 1;
                continue;
            }
            // An answer follows its prompt on the same line. Any other line is given again in full.
            if let Some(rest) = text.strip_prefix(shown).filter(|_| is_prompt(shown, false)) {
                (text, length) = (rest, length - shown.len());
            }
        }
        bytes += length + 1;
        match &mut pending {
            Some(last) if last.text == text && !last.is_clipped() && last.length == length => {
                last.repeats += 1;
            }
            _ => {
                let line = RawLine {
                    number,
                    text: text.to_owned(),
                    length,
                    repeats: 0,
                };
                let Some(last) = pending.replace(line) else {
                    continue;
                };
                ends_on_prompt = length == 0 && is_prompt(&last.text, true);
                visit(last);
            }
        }
    }
    if let Some(last) = pending {
        ends_on_prompt |= is_prompt(&last.text, end.ended_lines == number);
        visit(last);
    }
    Ok(Extent {
        lines: first..=number,
        bytes,
        ends_on_prompt,
        end,
    })
}

/// Puts the start of the next line in `buffer`. Returns its whole length, and whether it was ended.
fn read_line(
    output: &mut impl BufRead,
    limit: usize,
    buffer: &mut Vec<u8>,
) -> io::Result<Option<(usize, bool)>> {
    buffer.clear();
    let mut length = 0;
    loop {
        let available = output.fill_buf()?;
        if available.is_empty() {
            return Ok((length > 0).then_some((length, false)));
        }
        let newline = memchr::memchr(b'\n', available);
        let piece = newline.unwrap_or(available.len());
        buffer.extend_from_slice(&available[..piece.min(limit - buffer.len())]);
        length += piece;
        output.consume(piece + usize::from(newline.is_some()));
        if newline.is_some() {
            return Ok(Some((length, true)));
        }
    }
}
