//! Spends a budget on the lines that matter most.
//!
//! Totals come first, with the labels of their runs. Then errors: each one's name, message and
//! place before any one's detail, and a new message before a repeated one. Then warnings, unusual
//! lines, and the two ends of the output.

use std::ops::RangeInclusive;

use super::excerpt::Excerpt;
use super::line::Line;
use super::problem::{ESSENTIAL, MAX_LEVEL, Problem};
use super::scan::Findings;
use super::vocabulary::Kind;
use super::vocabulary::Severity::{self, Error, Mention, Unlabelled, Warning};

/// Output that fits is cut only if that saves this much.
const MIN_SAVED_BYTES: usize = 200;
/// However many errors there are, this many get their nearest detail.
const LEADING_PROBLEMS: usize = 3;
const NEAR_LEVEL: usize = 10;
const MAX_PASSING_TOTALS: usize = 16;
/// This many bulk lines in a row end the head or the tail of a failure that is explained.
const BULK_RUN: usize = 8;
const LAST_LINES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Succeeded,
    Failed,
    /// The command is running, or was stopped. Its latest output matters most.
    Unfinished,
}

/// Returns whether output that fits is a build or a test run with enough routine to leave out.
pub(super) fn is_worth_cutting(found: &Findings, status: Status) -> bool {
    let weights = found.all.whole_weight().zip(found.notable.whole_weight());
    is_run(found, status) && weights.is_some_and(|(all, notable)| all - notable >= MIN_SAVED_BYTES)
}

/// Lists the problems of a failed command, with the most important first.
pub(super) fn by_importance(found: &Findings) -> Vec<&Problem> {
    let lists = found.problems.values();
    let mut problems = Vec::from_iter(lists.flat_map(|it| it.iter()));
    // An exception that ends the output has ended the command.
    let last = found.all.iter().next_back().map(|it| it.number());
    problems.sort_by_key(|it| {
        !(it.has_traceback() && it.parts.iter().any(|it| Some(it.line.number()) == last))
    });
    problems
}

/// Returns the excerpt, and how many lines that report an error it leaves out.
pub(super) fn excerpt(
    found: &Findings,
    lines: RangeInclusive<usize>,
    status: Status,
    budget: usize,
) -> (Excerpt, usize) {
    let (start, earlier_errors) = match status {
        Status::Unfinished => found.before_last_round,
        _ => (0, 0),
    };
    let mut chooser = Chooser {
        found,
        excerpt: Excerpt::new(lines, budget),
        budget,
        status,
        start,
        shown: Vec::new(),
    };
    let has_failed = status != Status::Succeeded || counts_failures(found);
    match has_failed {
        true => chooser.choose_for_failure(),
        false => chooser.choose_for_success(),
    }
    // In what a successful command prints, such as source code, an error is only a word.
    let errors = (found.error_lines - earlier_errors) * usize::from(has_failed);
    let excerpt = chooser.excerpt;
    let cut = errors.saturating_sub(excerpt.errors_after(start));
    (excerpt, cut)
}

pub(super) fn counts_failures(found: &Findings) -> bool {
    found.totals[0].iter().next().is_some()
}

fn has_total(found: &Findings) -> bool {
    found.totals.iter().any(|it| it.iter().next().is_some())
}

fn is_run(found: &Findings, status: Status) -> bool {
    has_total(found) || (status == Status::Failed && found.error_lines > 0)
}

struct Chooser<'a> {
    found: &'a Findings,
    excerpt: Excerpt,
    budget: usize,
    status: Status,
    /// A watcher has checked again whatever it printed up to this line.
    start: usize,
    /// The problems that are in the excerpt.
    shown: Vec<&'a Problem>,
}

impl<'a> Chooser<'a> {
    fn choose_for_failure(&mut self) {
        let (found, all) = (self.found, self.budget);
        let [errors, unlabelled, mentions] =
            [Error, Unlabelled, Mention].map(|it| self.list(it, false));
        let repeats = [Error, Unlabelled].map(|it| self.list(it, true));
        let latest = errors.iter().chain(&repeats[0]);
        let latest = latest.max_by_key(|it| it.message.number()).copied();
        let first = match self.status {
            Status::Unfinished => latest,
            _ => errors.first().copied(),
        };
        let first = first.or(unlabelled.first().copied());
        if let Some(first) = first {
            self.excerpt.add(&first.message, all);
        }
        self.add_totals();
        // Where even one problem does not fit, as much of it is shown as does.
        for line in first
            .iter()
            .flat_map(|it| self.lines(it, ESSENTIAL))
            .collect::<Vec<_>>()
        {
            self.excerpt.add(line, all);
        }
        let last_lines = found.all.iter().rev().take(LAST_LINES).enumerate();
        let is_unfinished = self.status == Status::Unfinished;
        let last_lines = last_lines
            .take_while(|(nth, line)| *nth == 0 || is_unfinished || line.kind != Kind::Progress)
            .map(|(_, line)| line);
        self.excerpt.add_while(last_lines, self.share(6));
        let limit = self.share(3);
        for problem in errors.iter().filter(|it| it.has_place()) {
            self.excerpt.add_all(problem.outline(), limit);
        }
        self.add_problems(first.into_iter().chain(latest), self.share(4));

        self.add_problems(errors.iter().copied(), all - all / 8);
        self.add_detail(LEADING_PROBLEMS, NEAR_LEVEL, self.share(6));
        self.add_problems(unlabelled.iter().copied(), self.share(8));
        self.add_rare_lines(self.share(16));
        self.add_problems(errors.iter().copied(), all);
        self.add_problems(repeats[0].iter().copied(), self.share(3));
        self.add_detail(usize::MAX, NEAR_LEVEL, all);
        self.add_problems(unlabelled.iter().copied(), all);
        self.add_detail(usize::MAX, MAX_LEVEL, all);
        self.add_problems(repeats[0].iter().copied(), all);

        let is_explained = first.is_some();
        let part = if is_explained { 8 } else { 3 };
        let for_repeats = if errors.is_empty() {
            all
        } else {
            self.share(4)
        };
        self.add_problems(repeats[1].iter().copied(), for_repeats);
        self.add_problems(mentions.iter().copied(), self.share(part));
        if !is_explained {
            self.add_detail(usize::MAX, NEAR_LEVEL, self.share(8));
            self.add_problems(self.list(Mention, true).into_iter(), self.share(8));
        }
        self.add_problems(self.list(Warning, false).into_iter(), self.share(part));
        self.add_rare_lines(self.share(part));
        self.add_rest(is_explained && self.status != Status::Succeeded);
    }

    fn choose_for_success(&mut self) {
        self.add_totals();
        let limit = self.share(4);
        for severity in [Error, Warning] {
            self.add_problems(self.list(severity, false).into_iter(), limit);
        }
        self.add_rest(false);
    }

    /// Returns the size that the excerpt may reach by taking one more `part` of the budget.
    fn share(&self, part: usize) -> usize {
        self.excerpt.size() + self.budget / part
    }

    fn list(&self, severity: Severity, is_repeat: bool) -> Vec<&'a Problem> {
        let problems = self.found.problems.get(&(severity, is_repeat));
        let problems = problems.into_iter().flat_map(|it| it.iter());
        let mut current = Vec::from_iter(problems.filter(|it| it.message.number() > self.start));
        if self.status == Status::Unfinished {
            current.reverse();
        }
        // A line that only says that a test failed is usually explained further on.
        current.sort_by_key(|it| severity == Error && !it.has_place());
        current
    }

    fn lines(
        &self,
        problem: &'a Problem,
        level: usize,
    ) -> impl Iterator<Item = &'a Line> + use<'a> {
        let (templates, start) = (&self.found.templates, self.start);
        let parts = problem.parts.iter().filter(move |it| it.level == level);
        parts
            .filter(|it| !it.is_only_near || !templates.is_bulk(it.line.template))
            .map(|it| &it.line)
            .filter(move |it| it.number() > start)
    }

    fn add_totals(&mut self) {
        let [failing, passing] = self.found.totals.each_ref().map(|it| it.iter().rev());
        let last = passing.clone().take(1).chain(failing.clone().take(1));
        self.excerpt
            .add_while(last.map(|it| &it.line), self.share(2));
        // So many passing totals are the progress of one run, and not results to compare.
        let are_few = passing.clone().nth(MAX_PASSING_TOTALS).is_none();
        let (templates, limit) = (&self.found.templates, self.share(3));
        let totals = failing.chain(passing.filter(|_| are_few));
        let mut totals = Vec::from_iter(totals);
        totals.sort_by_key(|it| std::cmp::Reverse(it.line.number()));
        for total in totals {
            let label = total.label.iter();
            let label = label.filter(|it| it.has_words() && !templates.is_bulk(it.template));
            let _ = self.excerpt.add_all(label.chain([&total.line]), limit)
                || self.excerpt.add(&total.line, limit);
        }
    }

    /// Adds each problem's essential lines, or else its outline, as far as they fit within `limit`.
    fn add_problems(&mut self, problems: impl Iterator<Item = &'a Problem>, limit: usize) {
        for problem in problems {
            let is_shown = self.shown.iter().any(|it| std::ptr::eq(*it, problem));
            if is_shown
                || !(self.excerpt.add_all(self.lines(problem, ESSENTIAL), limit)
                    || self.excerpt.add_all(problem.outline(), limit))
            {
                continue;
            }
            self.shown.push(problem);
            // A line that is shorter than the mark of its cut costs nothing.
            for part in &problem.parts {
                self.excerpt.add(&part.line, self.excerpt.size());
            }
        }
    }

    /// Gives the first `count` problems their detail, one level at a time.
    fn add_detail(&mut self, count: usize, deepest: usize, limit: usize) {
        for level in ESSENTIAL..=deepest {
            for problem in self.shown.iter().take(count) {
                if !self.excerpt.add_all(self.lines(problem, level), limit) {
                    return;
                }
            }
        }
    }

    /// A line that is unlike all others may be a label, or an error in words that we do not know.
    fn add_rare_lines(&mut self, limit: usize) {
        let is_rare = |it: &&Line| {
            it.number() > self.start
                && it.kind.severity() != Some(Warning)
                && self.found.templates.is_rare(it.template)
        };
        let lines = self.found.novel.iter().rev().filter(is_rare);
        self.excerpt.add_while(lines, limit);
    }

    /// Adds the rest if it fits, and otherwise its ends, which stop at bulk output if the failure is explained.
    fn add_rest(&mut self, is_explained: bool) {
        let rest = match is_run(self.found, self.status) || is_explained {
            true => &self.found.notable,
            false => &self.found.all,
        };
        let lines = rest.iter().filter(|it| it.number() > self.start);
        if rest.whole_weight().is_some() && self.excerpt.add_all(lines.clone(), self.budget) {
            return;
        }
        let (mut head, mut available) = (
            Vec::from_iter(lines),
            self.budget.saturating_sub(self.excerpt.size()),
        );
        let mut tail = Vec::from_iter(head.iter().rev().copied());
        if is_explained {
            self.stop_at_bulk(&mut head);
            if self.status != Status::Unfinished {
                self.stop_at_bulk(&mut tail);
            }
            // Without a total, the failure may be a detail of output that was asked for.
            if has_total(self.found) {
                available = available.min(self.budget / 4);
            }
        }
        // Errors and results come last, so the tail gets the larger part.
        let size = self.excerpt.size();
        self.excerpt
            .add_while(head.into_iter(), size + available / 3);
        self.excerpt.add_while(tail.into_iter(), size + available);
    }

    fn stop_at_bulk(&self, lines: &mut Vec<&Line>) {
        let is_bulk = |line: &&Line| self.found.templates.is_bulk(line.template);
        let start = lines
            .windows(BULK_RUN)
            .position(|run| run.iter().all(is_bulk));
        lines.truncate(start.unwrap_or(lines.len()));
    }
}
