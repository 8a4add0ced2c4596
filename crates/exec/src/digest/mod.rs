//! Summarises a command's output, with its failures first.
//!
//! Each [`Reader`] knows one family of tools by its output, so it works through `make`, `npm`
//! and scripts too. Failures come first, then totals, warnings, and the head and tail of the
//! rest. Output that no reader knows is left as it is.
//!
//! Invariant: a digest never judges success; only the exit code does. It fits its budget, and
//! memory use does not depend on the amount of output.

/// A regular expression that is compiled at its first use.
macro_rules! pattern {
    ($text:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($text).expect("the pattern is valid"));
        &*COMPILED
    }};
}

mod cargo;
mod compilers;
mod findings;
mod go;
mod head_and_tail;
mod javascript;
mod pytest;
mod reader;
mod unittest;

use std::io::{self, BufRead, BufReader, Read};

use findings::Findings;
use head_and_tail::HeadAndTail;
use reader::Reader;

/// Output this short is not worth rearranging.
const ALWAYS_WHOLE_BYTES: usize = 400;
/// Readers see no more of a line than this.
const MAX_READ_BYTES: usize = 2000;

#[derive(Debug)]
pub struct Digest {
    pub text: String,
    /// `lines` and `bytes` measure the whole output.
    pub lines: usize,
    pub bytes: usize,
    /// Whether nothing was left out or rearranged. Repeated lines may still have been counted.
    pub whole: bool,
}

impl Digest {
    /// Digests clean text to at most `budget` bytes.
    pub fn of(output: impl Read, failed: bool, budget: usize) -> io::Result<Self> {
        let mut all = HeadAndTail::new(budget);
        let mut scan = Scan::new(budget);
        // Readers compile their patterns at first use, which a short output should not wait for.
        let mut held = Some(Vec::<String>::new());
        let mut bytes = 0;
        let line_limit = budget.max(MAX_READ_BYTES);
        let lines = each_line(output, line_limit, |number, line, length| {
            let repeated = all.push(number, line, length);
            bytes += length + 1;
            if bytes > ALWAYS_WHOLE_BYTES.min(budget) {
                for (number, line) in (1..).zip(held.take().unwrap_or_default()) {
                    scan.read(number, &line, line.len(), false);
                }
            }
            match &mut held {
                Some(held) => held.push(line.to_owned()),
                None => scan.read(number, line, length, repeated),
            }
        })?;
        let found = scan.finish();
        let (mut text, mut whole) = all.render(budget);
        if found.has_progress() || (found.has_problems() && (failed || !whole)) {
            (text, whole) = (found.render(budget), false);
        }
        Ok(Self {
            text,
            lines,
            bytes,
            whole,
        })
    }
}

struct Scan {
    readers: Vec<Box<dyn Reader>>,
    last: Option<usize>,
    found: Findings,
}

impl Scan {
    fn new(budget: usize) -> Self {
        Self {
            readers: vec![
                Box::<pytest::Pytest>::default(),
                Box::<unittest::Unittest>::default(),
                Box::<cargo::Cargo>::default(),
                Box::<go::Go>::default(),
                Box::<javascript::Jest>::default(),
                Box::<javascript::Tap>::default(),
                Box::<compilers::Compilers>::default(),
            ],
            last: None,
            found: Findings::new(budget),
        }
    }

    fn read(&mut self, number: usize, line: &str, length: usize, repeated: bool) {
        self.found.line_number = number;
        // A line that nobody took is not offered again: it may be repeated millions of times.
        if !repeated || self.last.is_some() {
            let start = &line[..line.floor_char_boundary(MAX_READ_BYTES)];
            let last = self.last;
            let others = (0..self.readers.len()).filter(|&index| Some(index) != last);
            let mut order = last.into_iter().chain(others);
            self.last = order.find(|&index| self.readers[index].read(start, &mut self.found));
        }
        if self.last.is_none() {
            self.found.other(line, length);
        }
    }

    fn finish(mut self) -> Findings {
        for reader in &mut self.readers {
            reader.finish(&mut self.found);
        }
        self.found
    }
}

/// Calls `visit` with each line's number, its first `limit` bytes and its whole length.
fn each_line(
    output: impl Read,
    limit: usize,
    mut visit: impl FnMut(usize, &str, usize),
) -> io::Result<usize> {
    let mut output = BufReader::with_capacity(16 << 10, output);
    let (mut line, mut length, mut count) = (Vec::new(), 0, 0);
    loop {
        let available = output.fill_buf()?;
        let newline = memchr::memchr(b'\n', available);
        let piece = &available[..newline.unwrap_or(available.len())];
        let at_end = available.is_empty();
        line.extend_from_slice(&piece[..piece.len().min(limit - line.len())]);
        length += piece.len();
        let used = piece.len() + usize::from(newline.is_some());
        output.consume(used);
        if newline.is_some() || (at_end && length > 0) {
            count += 1;
            let whole_characters = line.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            visit(count, whole_characters, length);
            line.clear();
            length = 0;
        }
        if at_end {
            return Ok(count);
        }
    }
}
