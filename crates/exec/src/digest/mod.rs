//! Summarises a command's output by one rule for every tool.
//!
//! `vocabulary` says what each line is, `scan` gathers the lines that belong to each problem, and
//! `choose` spends the budget on them by importance.
//!
//! Invariants: a digest never judges success; only the exit code does. Its lines are the output's
//! own, in their order, and each cut is marked. It fits its budget, takes one pass, and its memory
//! does not depend on the amount of output.

/// A regular expression that is compiled at its first use. White space in it is ignored, so a space
/// is written `\ `, and its classes are ASCII.
macro_rules! pattern {
    ($text:expr) => {{
        static COMPILED: std::sync::LazyLock<regex::bytes::Regex> =
            std::sync::LazyLock::new(|| {
                regex::bytes::Regex::new(concat!("(?x-u)", $text)).expect("the pattern is valid")
            });
        &*COMPILED
    }};
}

mod choose;
mod ends;
mod excerpt;
mod line;
mod place;
mod problem;
mod prompt;
mod reading;
mod repetition;
mod scan;
mod vocabulary;

use std::io::{self, Read};

pub use choose::Status;
pub use place::Place;
pub use reading::Position;

pub(crate) use prompt::is_prompt;

use problem::Problem;
use reading::read_lines;
use scan::Scan;

/// Output this short is shown whole without a look at its lines.
const ALWAYS_WHOLE_BYTES: usize = 400;
/// This much of a line is read, however small the budget is.
const MIN_LINE_BYTES: usize = 2000;
/// The search for places keeps as many problems as a digest of this size would.
const PLACES_BUDGET: usize = 8 << 10;

#[derive(Debug)]
pub struct Digest {
    pub text: String,
    /// The number of lines in the whole output.
    pub lines: usize,
    /// The number of lines before the part that was digested.
    pub earlier_lines: usize,
    /// The number of lines that `text` shows.
    pub shown_lines: usize,
    /// The size of the part that was digested.
    pub bytes: usize,
    /// Whether nothing of that part was left out. Repeated lines may still have been counted.
    pub whole: bool,
    /// The number of lines that report an error and were left out.
    pub errors_cut: usize,
    /// Whether a total counts failures, which is so even if a pipe hid the exit code.
    pub counts_failures: bool,
    pub ends_on_prompt: bool,
    /// A digest that starts here covers only later output.
    pub end: Position,
}

impl Digest {
    /// Digests the clean text that follows `start`, to at most `budget` bytes.
    pub fn of(
        output: impl Read,
        start: Position,
        status: Status,
        budget: usize,
    ) -> io::Result<Self> {
        let (mut scan, mut whole) = (Scan::new(budget), Some(String::new()));
        // Patterns are compiled at their first use, which a short output should not wait for.
        let mut held = Vec::new();
        let extent = read_lines(output, start, budget.max(MIN_LINE_BYTES), |line| {
            if let Some(text) = &mut whole {
                text.push_str(&line.render(usize::MAX));
            }
            whole.take_if(|text| text.len() > budget || line.is_clipped());
            held.push(line);
            if whole
                .as_ref()
                .is_none_or(|it| it.len() > ALWAYS_WHOLE_BYTES)
            {
                held.drain(..).for_each(|line| scan.push(line));
            }
        })?;
        let found = scan.finish();
        let whole = whole.filter(|_| !choose::is_worth_cutting(&found, status));
        let is_whole = whole.is_some();
        let (text, shown_lines, errors_cut) = match whole {
            Some(text) => (text, extent.lines.clone().count(), 0),
            None => {
                let (excerpt, cut) = choose::excerpt(&found, extent.lines.clone(), status, budget);
                (excerpt.render(), excerpt.shown_lines(), cut)
            }
        };
        Ok(Self {
            text,
            lines: *extent.lines.end(),
            earlier_lines: extent.lines.start() - 1,
            shown_lines,
            bytes: extent.bytes,
            whole: is_whole,
            errors_cut,
            counts_failures: choose::counts_failures(&found),
            ends_on_prompt: extent.ends_on_prompt,
            end: extent.end,
        })
    }
}

impl Position {
    pub(crate) fn at_end_of(output: impl Read) -> io::Result<Self> {
        Ok(read_lines(output, Self::default(), MIN_LINE_BYTES, drop)?.end)
    }
}

impl Place {
    /// Lists the places that a failed command's output names. The most important problem comes
    /// first, and within each problem the innermost frame.
    pub fn of_failure(output: impl Read) -> io::Result<Vec<Vec<Self>>> {
        let mut scan = Scan::new(PLACES_BUDGET);
        read_lines(output, Position::default(), MIN_LINE_BYTES, |line| {
            scan.push(line)
        })?;
        let found = scan.finish();
        let problems = choose::by_importance(&found).into_iter();
        Ok(problems.map(Problem::places).collect())
    }
}
