//! What the readers found, and how it is fitted to a budget.

use std::collections::HashSet;
use std::fmt::Write;

use super::clip;
use super::head_and_tail::HeadAndTail;

const MAX_PROBLEMS: usize = 400;
const MAX_LINE_BYTES: usize = 400;
/// Further essential lines of one problem count as detail.
const MAX_ESSENTIAL: usize = 12;
const MAX_DETAIL: usize = 60;
/// Room for a line that counts what was left out.
const NOTE_BYTES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Severity {
    Failure,
    Warning,
}

/// One failed test or one diagnostic.
#[derive(Default)]
struct Problem {
    /// Each line, with whether it is essential: the name, the location or the message.
    lines: Vec<(bool, String)>,
    essential: usize,
    dropped: usize,
    has_location: bool,
}

impl Problem {
    /// With the first `detail` of its other lines.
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
    /// As many as fit, with as much detail as all of those can have.
    fn render(&self, noun: &str, budget: usize) -> String {
        // Build tools repeat a diagnostic for each target, and jest its failures at the end.
        let mut seen = HashSet::new();
        let distinct: Vec<_> = self.kept.iter().filter(|p| seen.insert(&p.lines)).collect();
        let mut remaining = budget.saturating_sub(NOTE_BYTES);
        let fits = |problem: &&&Problem| {
            remaining
                .checked_sub(problem.render(0).len())
                .map(|left| remaining = left)
                .is_some()
        };
        let shown: Vec<_> = distinct.iter().take_while(fits).collect();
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

pub(super) struct Findings {
    failures: Problems,
    warnings: Problems,
    /// The list whose last problem is still being added to.
    open: Option<Severity>,
    /// Tests that have a problem of their own, and the one-line mentions of failed tests.
    explained: HashSet<String>,
    mentions: Vec<(String, String)>,
    totals: HeadAndTail,
    rest: HeadAndTail,
    progress: usize,
    line: usize,
}

impl Findings {
    pub fn new(budget: usize) -> Self {
        Self {
            failures: Problems::default(),
            warnings: Problems::default(),
            open: None,
            explained: HashSet::new(),
            mentions: Vec::new(),
            totals: HeadAndTail::new(budget),
            rest: HeadAndTail::new(budget),
            progress: 0,
            line: 0,
        }
    }

    pub fn at_line(&mut self, number: usize) {
        self.line = number;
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

    /// A line that says only that a test failed. Shown if nothing says more, as after a crash.
    pub fn mention(&mut self, name: &str, line: &str) {
        if self.mentions.len() < MAX_PROBLEMS {
            self.mentions.push((name.to_owned(), line.to_owned()));
        }
    }

    pub fn essential(&mut self, line: &str) {
        self.add(true, line);
    }

    /// The first location joins the headline.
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

    /// A count of results, or the like.
    pub fn total(&mut self, line: &str) {
        self.totals.push(self.line, line, line.len());
    }

    /// A line that says nothing new, such as a passing test. Having several marks the output
    /// as a build's or a test run's.
    pub fn progress(&mut self) {
        self.progress += 1;
    }

    /// A line of no known meaning.
    pub fn other(&mut self, line: &str, length: usize) {
        if !line.trim().is_empty() {
            self.rest.push(self.line, line, length);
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
        // The last words of a build that died are among the rest, so some room is kept for it.
        let reserved = self.rest.render(budget / 8).0.len();
        let mut text = self
            .failures
            .render("failures", budget - totals.len() - reserved);
        let for_warnings = if text.is_empty() { 2 } else { 8 };
        text.push_str(&totals);
        text.push_str(
            &self
                .warnings
                .render("warnings", (budget - text.len() - reserved) / for_warnings),
        );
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

    fn add(&mut self, essential: bool, line: &str) {
        let Some(problem) = self.open_problem().filter(|_| !line.trim().is_empty()) else {
            return;
        };
        let essential = essential && problem.essential < MAX_ESSENTIAL;
        if !essential && problem.lines.len() - problem.essential == MAX_DETAIL {
            problem.dropped += 1;
            return;
        }
        problem.essential += usize::from(essential);
        problem
            .lines
            .push((essential, clip(line, line.len(), MAX_LINE_BYTES)));
    }
}
