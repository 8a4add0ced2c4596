//! Collects what the readers find, and fits it to a budget.

use std::collections::HashSet;
use std::fmt::Write;

use super::head_and_tail::{HeadAndTail, clip, fitting};

const MAX_PROBLEMS: usize = 400;
const MAX_LINE_BYTES: usize = 400;
/// Further essential lines of one problem count as detail.
const MAX_ESSENTIAL: usize = 12;
const MAX_DETAIL: usize = 60;
/// This much is reserved for a line that counts what was left out.
const NOTE_BYTES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Severity {
    Failure,
    Warning,
}

/// One failed test or one diagnostic.
#[derive(Default)]
struct Problem {
    /// Each line is marked essential if it gives the name, the location or the message.
    lines: Vec<(bool, String)>,
    essential: usize,
    dropped: usize,
    has_location: bool,
}

impl Problem {
    /// Renders the essential lines, and the first `detail` of the others.
    fn render(&self, mut detail: usize) -> String {
        let (mut text, mut left_out) = (String::new(), self.dropped);
        for (essential, line) in &self.lines {
            if !essential && detail == 0 {
                left_out += 1;
                continue;
            }
            detail -= usize::from(!essential);
            let _ = writeln!(text, "{line}");
        }
        if left_out > 0 {
            let _ = writeln!(text, "[{left_out} more lines]");
        }
        text
    }
}

#[derive(Default)]
struct Problems {
    kept: Vec<Problem>,
    uncounted: usize,
}

impl Problems {
    /// Renders as many problems as fit, each with as much detail as all of them can have.
    fn render(&self, noun: &str, budget: usize) -> String {
        // Build tools repeat a diagnostic for each target, and jest its failures at the end.
        let mut seen = HashSet::new();
        let distinct: Vec<_> = self.kept.iter().filter(|p| seen.insert(&p.lines)).collect();
        let briefs = distinct.iter().map(|problem| problem.render(0));
        let shown = &distinct[..fitting(briefs, budget.saturating_sub(NOTE_BYTES)).len()];
        let with = |detail| shown.iter().map(|p| p.render(detail)).collect::<String>();
        let mut texts = [MAX_DETAIL, 30, 15, 8, 4, 2].into_iter().map(with);
        let mut text = texts
            .find(|text| text.len() + NOTE_BYTES <= budget)
            .unwrap_or_else(|| with(0));
        let more = distinct.len() - shown.len() + self.uncounted;
        if more > 0 && budget >= NOTE_BYTES {
            let _ = writeln!(text, "[{more} more {noun}]");
        }
        text
    }
}

#[derive(Default)]
pub(super) struct Findings {
    failures: Problems,
    warnings: Problems,
    /// This names the list whose last problem is still being added to.
    open: Option<Severity>,
    /// `explained` names the tests with a problem of their own. `mentions` pairs a test with its
    /// line.
    explained: HashSet<String>,
    mentions: Vec<(String, String)>,
    totals: HeadAndTail,
    rest: HeadAndTail,
    progress: usize,
    pub line_number: usize,
}

impl Findings {
    pub fn new(budget: usize) -> Self {
        Self {
            totals: HeadAndTail::new(budget),
            rest: HeadAndTail::new(budget),
            ..Self::default()
        }
    }

    /// Starts a problem, which [`essential`](Self::essential) and [`detail`](Self::detail) add to.
    pub fn begin(&mut self, severity: Severity, headline: &str) {
        let problems = self.problems(severity);
        if problems.kept.len() == MAX_PROBLEMS {
            problems.uncounted += 1;
            self.open = None;
            return;
        }
        problems.kept.push(Problem::default());
        self.open = Some(severity);
        self.essential(headline);
    }

    /// Starts the failure of the test `name`, whose mentions are then not needed.
    pub fn begin_test(&mut self, name: &str, headline: &str) {
        self.begin(Severity::Failure, headline);
        if self.open.is_some() {
            self.explained.insert(name.to_owned());
        }
    }

    /// Records a line that only says that a test failed. It is shown if nothing says more.
    pub fn mention(&mut self, name: &str, line: &str) {
        if self.mentions.len() < MAX_PROBLEMS {
            self.mentions.push((name.to_owned(), line.to_owned()));
        }
    }

    pub fn essential(&mut self, line: &str) {
        self.add(true, line);
    }

    /// Records a source location. The first one joins the headline.
    pub fn location(&mut self, location: &str) {
        match self.open_problem() {
            Some(problem) if !problem.has_location && !problem.lines.is_empty() => {
                problem.has_location = true;
                problem.lines[0].1 +=
                    &format!(" {}", clip(location, location.len(), MAX_LINE_BYTES));
            }
            _ => self.essential(location),
        }
    }

    pub fn detail(&mut self, line: &str) {
        self.add(false, line);
    }

    /// Records a summary line, such as a count of results.
    pub fn total(&mut self, line: &str) {
        self.totals.push(self.line_number, line, line.len());
    }

    /// Counts a progress line, such as a passing test. Several mark the output as a build or test
    /// run.
    pub fn progress(&mut self) {
        self.progress += 1;
    }

    /// Records a line that no reader recognised.
    pub fn other(&mut self, line: &str, length: usize) {
        if !line.trim().is_empty() {
            self.rest.push(self.line_number, line, length);
        }
    }

    pub fn has_progress(&self) -> bool {
        self.progress >= 3
    }

    pub fn has_problems(&self) -> bool {
        !(self.failures.kept.is_empty()
            && self.warnings.kept.is_empty()
            && self.mentions.is_empty())
    }

    pub fn render(mut self, budget: usize) -> String {
        // A later mention says more than an earlier one.
        let mut mentions = std::mem::take(&mut self.mentions);
        mentions.reverse();
        mentions.retain(|(name, _)| self.explained.insert(name.clone()));
        if self.failures.uncounted == 0 {
            for (_, line) in mentions.iter().rev() {
                self.begin(Severity::Failure, line);
            }
        }
        let (totals, _) = self.totals.render(budget / 5);
        // A crashed build's last lines are among the unrecognised ones, so those get a share.
        let reserved = self.rest.render(budget / 8).0.len();
        let for_failures = budget - totals.len() - reserved;
        let mut text = self.failures.render("failures", for_failures);
        let divisor = if text.is_empty() { 2 } else { 8 };
        text.push_str(&totals);
        let for_warnings = (budget - text.len() - reserved) / divisor;
        text.push_str(&self.warnings.render("warnings", for_warnings));
        text.push_str(&self.rest.render(budget - text.len()).0);
        text
    }

    fn problems(&mut self, severity: Severity) -> &mut Problems {
        match severity {
            Severity::Failure => &mut self.failures,
            Severity::Warning => &mut self.warnings,
        }
    }

    fn open_problem(&mut self) -> Option<&mut Problem> {
        self.problems(self.open?).kept.last_mut()
    }

    pub fn add(&mut self, essential: bool, line: &str) {
        let Some(problem) = self.open_problem().filter(|_| !line.trim().is_empty()) else {
            return;
        };
        let essential = essential && problem.essential < MAX_ESSENTIAL;
        if !essential && problem.lines.len() - problem.essential == MAX_DETAIL {
            problem.dropped += 1;
            return;
        }
        problem.essential += usize::from(essential);
        let line = clip(line, line.len(), MAX_LINE_BYTES);
        problem.lines.push((essential, line));
    }
}
