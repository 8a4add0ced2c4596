//! Keeps the first and last lines of any amount of text, and counts repeats.

use std::collections::VecDeque;
use std::fmt::Write;

/// This much is reserved for the line that marks the gap.
const GAP_BYTES: usize = 48;
/// Once the text does not fit whole, lines are cut at this length.
const LONG_LINE: usize = 500;

struct Line {
    number: usize,
    text: String,
    length: usize,
    repeats: usize,
}

impl Line {
    fn render(&self, limit: usize) -> String {
        let line = clip(&self.text, self.length, limit) + "\n";
        let note = format!("[the line above, {} more times]\n", self.repeats);
        if self.repeats.saturating_mul(line.len()) <= note.len() || self.repeats == 1 {
            return line.repeat(self.repeats + 1);
        }
        line + &note
    }
}

#[derive(Default)]
pub(super) struct HeadAndTail {
    /// Each end holds at least this many bytes.
    capacity: usize,
    head: Vec<Line>,
    head_bytes: usize,
    tail: VecDeque<Line>,
    tail_bytes: usize,
    has_gap: bool,
}

impl HeadAndTail {
    pub fn new(capacity: usize) -> Self {
        Self {
            capacity,
            ..Self::default()
        }
    }

    /// Returns whether the line repeats the one before.
    pub fn push(&mut self, number: usize, text: &str, length: usize) -> bool {
        let last = self.tail.back_mut().or(self.head.last_mut());
        let same =
            |last: &&mut Line| last.text == text && length == text.len() && last.length == length;
        if let Some(last) = last.filter(same) {
            last.repeats += 1;
            return true;
        }
        let line = Line {
            number,
            text: text.to_owned(),
            length,
            repeats: 0,
        };
        if self.head_bytes <= self.capacity {
            self.head_bytes += weight(&line);
            self.head.push(line);
            return false;
        }
        self.tail_bytes += weight(&line);
        self.tail.push_back(line);
        while let Some(old) = self
            .tail
            .pop_front_if(|old| self.tail_bytes - weight(old) > self.capacity)
        {
            self.tail_bytes -= weight(&old);
            self.has_gap = true;
        }
        false
    }

    /// Returns the text within `budget`, and whether that is all of it.
    pub fn render(&self, budget: usize) -> (String, bool) {
        let lines: Vec<&Line> = self.head.iter().chain(&self.tail).collect();
        let everything: String = lines.iter().map(|line| line.render(usize::MAX)).collect();
        if !self.has_gap && everything.len() <= budget {
            let none_clipped = lines.iter().all(|line| line.length == line.text.len());
            return (everything, none_clipped);
        }
        let Some(mut remaining) = budget.checked_sub(GAP_BYTES) else {
            return (String::new(), false);
        };
        // Errors and totals come last, so the tail gets the larger part.
        let limit = if lines.len() <= 2 {
            remaining / 4
        } else {
            LONG_LINE.min(remaining / 4)
        };
        let render = |line: &&Line| line.render(limit);
        let head = fitting(lines.iter().map(render), remaining / 3);
        let (mut text, taken) = (head.concat(), head.len());
        remaining -= text.len();
        let tail = fitting(lines[taken..].iter().rev().map(render), remaining);
        let gap = &lines[taken..lines.len() - tail.len()];
        if let Some((first, last)) = gap.first().zip(gap.last()) {
            let (from, to) = (first.number, last.number + last.repeats);
            let _ = writeln!(text, "[… lines {from}-{to} …]");
        }
        text.extend(tail.into_iter().rev());
        (text, false)
    }
}

/// Returns the fewest bytes that a line takes up once long lines are cut.
fn weight(line: &Line) -> usize {
    line.text.len().min(LONG_LINE) + 1
}

/// Takes texts from the front for as long as they fit `budget` together.
pub(super) fn fitting(texts: impl Iterator<Item = String>, budget: usize) -> Vec<String> {
    let mut used = 0;
    let fits = |text: &String| {
        used += text.len();
        used <= budget
    };
    texts.take_while(fits).collect()
}

/// Cuts `line`, the start of a line of `length` bytes, to `limit` bytes and a count of the rest.
pub(super) fn clip(line: &str, length: usize, limit: usize) -> String {
    let kept = &line[..line.floor_char_boundary(limit)];
    match length - kept.len() {
        0 => kept.to_owned(),
        more => format!("{kept}[… {more} more bytes]"),
    }
}
