//! Reads the lines in order, and keeps those that a digest might show.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use super::ends::Ends;
use super::line::{Classified, Line};
use super::problem::{Problem, Traceback};
use super::reading::RawLine;
use super::repetition::{Meanings, Messages, Template, Templates};
use super::vocabulary::{Kind, Severity, is_pass};

const MAX_LEAD_LINES: usize = 12;
const MAX_PARENTS: usize = 3;
/// Lines that are indented further than this many steps are not remembered as parents.
const MAX_NESTING: usize = 32;
const MAX_LABEL_LINES: usize = 4;
/// Later problems with the same message count as repeats.
const MAX_SAME_MESSAGE: usize = 3;
/// Routine lines are kept where a cut would save no more than this.
const MIN_CUT_BYTES: usize = 80;

/// A count of results, and the lines at the start of the run that it ends.
pub(super) struct Total {
    pub line: Line,
    pub label: Vec<Line>,
}

pub(super) struct Findings {
    pub all: Ends<Line>,
    /// This leaves out progress, and the frames of libraries.
    pub notable: Ends<Line>,
    /// These were among the first of their template.
    pub novel: Ends<Line>,
    /// The key says whether they are repeats.
    pub problems: BTreeMap<(Severity, bool), Ends<Problem>>,
    /// The first list has the totals that count failures.
    pub totals: [Ends<Total>; 2],
    pub templates: Templates,
    pub error_lines: usize,
    /// A watcher's last whole round follows this line, and this many errors came before it.
    pub before_last_round: (usize, usize),
}

pub(super) struct Scan {
    found: Findings,
    budget: usize,
    meanings: Meanings,
    messages: Messages,
    blanks: usize,
    previous: Option<Line>,
    open: Option<Problem>,
    traceback: Traceback,
    /// The latest lines that could lead to a problem.
    lead: VecDeque<Line>,
    /// Each of these is indented further than the one before.
    parents: Vec<Line>,
    title: Option<Line>,
    /// The latest error since the title, which may name the test of an exception.
    failure: Option<Line>,
    label: Label,
    /// The latest routine lines, for as long as they are too few to cut.
    routine: (Vec<Line>, usize),
    round_end: (usize, usize),
}

/// The lines between one total and the next run's first progress, such as an `echo` of its name.
#[derive(Default)]
struct Label {
    lines: Vec<Line>,
    has_problem: bool,
    has_progress: bool,
}

impl Scan {
    pub fn new(budget: usize) -> Self {
        Self {
            found: Findings {
                all: Ends::new(budget),
                notable: Ends::new(budget),
                novel: Ends::new(budget),
                problems: BTreeMap::new(),
                totals: [Ends::new(budget), Ends::new(budget)],
                templates: Templates::default(),
                error_lines: 0,
                before_last_round: (0, 0),
            },
            budget,
            meanings: Meanings::default(),
            messages: Messages::default(),
            blanks: 0,
            previous: None,
            open: None,
            traceback: Traceback::default(),
            lead: VecDeque::new(),
            parents: Vec::new(),
            title: None,
            failure: None,
            label: Label::default(),
            routine: Default::default(),
            round_end: (0, 0),
        }
    }

    pub fn push(&mut self, raw: RawLine) {
        let Some(indent) = raw.text.find(|it: char| !it.is_whitespace()) else {
            self.blanks += 1 + raw.repeats;
            return;
        };
        let meaning = self.meanings.of(&raw.text);
        let is_in_progress = meaning.kind == Kind::Plain && self.is_field_of_progress(&raw.text);
        let line = Rc::new(Classified {
            template: Template::of(&raw.text),
            raw,
            blanks_before: std::mem::take(&mut self.blanks),
            indent,
            kind: match is_in_progress {
                true => Kind::Progress,
                false => meaning.kind,
            },
            has_place: meaning.has_place,
        });
        let is_quoted = self.traceback.quote(&line);
        self.list(&line, is_quoted);
        if !is_quoted {
            self.follow_label(&line);
            self.follow_problems(&line);
        }
        if meaning.ends_round {
            self.close();
            let end = (line.number(), self.found.error_lines);
            self.found.before_last_round = std::mem::replace(&mut self.round_end, end);
            self.messages = Messages::default();
        }
        self.previous = Some(line);
    }

    pub fn finish(mut self) -> Findings {
        self.close();
        self.close_traceback();
        self.end_routine();
        self.found
    }

    /// Recognises a line such as `duration_ms: 3` below a passing test.
    fn is_field_of_progress(&self, text: &str) -> bool {
        let is_progress = |it: &Line| it.kind == Kind::Progress;
        self.blanks == 0
            && self.previous.as_ref().is_some_and(is_progress)
            && pattern!(r"^\s+(\w+:\ \S+|---|\.\.\.)$").is_match(text.as_bytes())
    }

    fn list(&mut self, line: &Line, is_quoted: bool) {
        let (found, weight) = (&mut self.found, line.weight());
        found.all.push(line.clone(), weight);
        found.templates.add(line.template);
        let frame = self.traceback.innermost().filter(|_| is_quoted);
        if line.kind == Kind::Progress || frame.unwrap_or(line).is_library_frame() {
            let (lines, bytes) = &mut self.routine;
            *bytes += weight;
            lines.extend((*bytes <= MIN_CUT_BYTES).then(|| line.clone()));
            return;
        }
        if found.templates.is_rare(line.template) && line.has_words() {
            found.novel.push(line.clone(), weight);
        }
        self.end_routine();
        self.found.notable.push(line.clone(), weight);
    }

    fn end_routine(&mut self) {
        let (lines, bytes) = std::mem::take(&mut self.routine);
        for line in lines.into_iter().filter(|_| bytes <= MIN_CUT_BYTES) {
            self.found.notable.push(line.clone(), line.weight());
        }
    }

    fn follow_label(&mut self, line: &Line) {
        let label = &mut self.label;
        match line.kind {
            Kind::Total { has_failures } => {
                let mut label = std::mem::take(label).lines;
                label.sort_by_key(|it| it.number());
                label.dedup_by_key(|it| it.number());
                let weight = label.iter().chain([line]).map(|it| it.weight()).sum();
                let line = line.clone();
                self.found.totals[usize::from(!has_failures)].push(Total { line, label }, weight);
            }
            _ if label.has_progress => {}
            Kind::Progress => {
                label.has_progress = true;
                let before = self.lead.iter().rev().take(MAX_LABEL_LINES);
                label.lines.extend(before.cloned());
            }
            Kind::Report(Severity::Error | Severity::Warning) | Kind::Exception => {
                label.has_problem = true;
            }
            _ if label.has_problem || label.lines.len() == MAX_LABEL_LINES => {}
            _ => label.lines.push(line.clone()),
        }
    }

    fn follow_problems(&mut self, line: &Line) {
        while self.parents.pop_if(|it| it.indent >= line.indent).is_some() {}
        if line.kind.severity() == Some(Severity::Error) {
            self.found.error_lines += 1;
        }
        let is_taken = self.open.as_mut().is_some_and(|it| it.extend(line));
        if !is_taken {
            self.close();
            self.begin(line);
        }
        match line.kind {
            Kind::Progress | Kind::Total { .. } => {
                self.close_traceback();
                (self.title, self.failure) = (None, None);
                self.lead.clear();
                return;
            }
            Kind::Title => {
                self.close_traceback();
                (self.title, self.failure) = (Some(line.clone()), None);
                self.lead.clear();
            }
            Kind::Report(Severity::Error) => {
                self.failure = Some(line.clone());
                self.lead.clear();
            }
            Kind::Exception | Kind::Report(Severity::Warning) => self.lead.clear(),
            Kind::Frame { .. } => return self.lead.clear(),
            // What is indented below an earlier problem does not lead to the next.
            _ if is_taken && self.is_below_open_problem(line) => {}
            _ => {
                if self.lead.len() == MAX_LEAD_LINES {
                    self.lead.pop_front();
                }
                self.lead.push_back(line.clone());
            }
        }
        if self.parents.len() < MAX_NESTING && line.has_words() {
            self.parents.push(line.clone());
        }
    }

    fn is_below_open_problem(&self, line: &Line) -> bool {
        self.open.as_ref().is_some_and(|it| {
            matches!(it.severity, Severity::Error | Severity::Warning)
                && line.indent > it.message.indent
        })
    }

    /// Opens the problem that `line` reports, if it reports one.
    fn begin(&mut self, line: &Line) {
        let severity = match line.kind {
            Kind::Frame {
                is_before_message: true,
                ..
            } => {
                let marked = self.lead.iter().rfind(|it| it.is_marked_source()).cloned();
                return self.traceback.push(line.clone(), marked);
            }
            Kind::Frame { .. } => Some(Severity::Unlabelled),
            // Whatever ends a traceback is its message.
            Kind::Plain | Kind::Report(_) if self.ends_traceback(line) => Some(Severity::Error),
            kind => kind.severity(),
        };
        let Some(severity) = severity else { return };
        let failure = self.failure.as_ref();
        let test = failure.filter(|it| {
            !it.has_place && (line.kind == Kind::Exception || self.ends_traceback(line))
        });
        let parents = self.parents.iter().rev().take(MAX_PARENTS);
        let mut problem = Problem::new(severity, line, test.or(self.title.as_ref()), parents);
        if severity == Severity::Error {
            problem.add_traceback(std::mem::take(&mut self.traceback));
        }
        problem.add_lead(self.lead.iter().rev());
        let is_step = |it: &&Line| it.kind == Kind::Progress && !is_pass(it.text().as_bytes());
        self.previous
            .iter()
            .filter(is_step)
            .for_each(|it| problem.add_step(it));
        self.open = Some(problem);
    }

    fn ends_traceback(&self, line: &Line) -> bool {
        self.traceback
            .innermost()
            .is_some_and(|frame| line.indent < frame.indent && line.has_words())
    }

    /// Keeps a stack that no message followed.
    fn close_traceback(&mut self) {
        if let Some(frame) = self.traceback.innermost().cloned() {
            let title = self.title.as_ref();
            let mut problem = Problem::new(Severity::Unlabelled, &frame, title, [].into_iter());
            problem.add_traceback(std::mem::take(&mut self.traceback));
            self.keep(problem);
        }
    }

    fn close(&mut self) {
        if let Some(problem) = self.open.take() {
            self.keep(problem);
        }
    }

    fn keep(&mut self, problem: Problem) {
        let is_in_doubt = matches!(problem.severity, Severity::Unlabelled | Severity::Mention);
        let is_repeat = self.messages.add(problem.message.text()) >= MAX_SAME_MESSAGE
            || (is_in_doubt && !self.found.templates.is_rare(problem.message.template));
        let (list, weight) = (
            self.found.problems.entry((problem.severity, is_repeat)),
            problem.weight(),
        );
        list.or_insert_with(|| Ends::new(self.budget))
            .push(problem, weight);
    }
}
