//! One error or warning, with the lines that explain it.

use std::collections::VecDeque;

use super::line::Line;
use super::place::Place;
use super::vocabulary::{Kind, Severity};

/// The level of the lines that give a problem's name, message and place. Detail has higher levels.
pub(super) const ESSENTIAL: usize = 0;
pub(super) const MAX_LEVEL: usize = 60;
/// This many lines before the message may be essential, and this many after it.
const ESSENTIAL_BEFORE: usize = 2;
const ESSENTIAL_AFTER: usize = 4;
/// This many of the project's innermost frames are essential.
const ESSENTIAL_FRAMES: usize = 2;
const MAX_FRAMES: usize = 20;
/// A problem ends this many lines after its message or its last frame.
const MAX_QUIET_LINES: usize = 100;
/// A message that repeats its label on each line goes on for at most this many.
const MAX_MESSAGE_LINES: usize = 12;

pub(super) struct Part {
    pub line: Line,
    pub level: usize,
    /// Whether only its nearness ties this line to the problem. Bulk output is then no part of it.
    pub is_only_near: bool,
}

/// A frame that comes before its message, and the source line that it quotes.
struct Frame {
    line: Line,
    source: Option<Line>,
}

/// The frames that wait for their message, outermost first.
#[derive(Default)]
pub(super) struct Traceback(VecDeque<Frame>);

impl Traceback {
    /// `source` is given if it was listed above the frame.
    pub fn push(&mut self, line: Line, source: Option<Line>) {
        // A library's frame is of interest only if it raised.
        self.0.pop_back_if(|it| it.line.is_library_frame());
        if self.0.len() == MAX_FRAMES {
            self.0.remove(1);
        }
        self.0.push_back(Frame { line, source });
    }

    /// Takes `line` if it is part of the source that the latest frame quotes.
    pub fn quote(&mut self, line: &Line) -> bool {
        let is_quoted = |frame: &&mut Frame| {
            let last = frame.source.as_ref().unwrap_or(&frame.line);
            line.indent > frame.line.indent
                && line.blanks_before == 0
                && (line.number() == frame.line.number() + 1
                    || (!line.has_words() && line.number() == last.number() + 1))
        };
        let frame = self.0.back_mut().filter(is_quoted);
        frame
            .map(|it| it.source.get_or_insert_with(|| line.clone()))
            .is_some()
    }

    pub fn innermost(&self) -> Option<&Line> {
        self.0.back().map(|it| &it.line)
    }
}

pub(super) struct Problem {
    pub severity: Severity,
    pub message: Line,
    /// The parts are in the order of their importance within each level.
    pub parts: Vec<Part>,
    parent: Option<Line>,
    /// The frames that followed the message, and those that came before it, innermost first.
    frames: [Vec<Line>; 2],
    own_frames: usize,
    lines_after: usize,
    quiet_lines: usize,
    message_lines: usize,
    /// Whether a blank line or a title has followed the message.
    has_paused: bool,
}

impl Problem {
    /// `parents` are the less indented lines above the message, nearest first.
    pub fn new<'a>(
        severity: Severity,
        message: &Line,
        heading: Option<&Line>,
        parents: impl Iterator<Item = &'a Line>,
    ) -> Self {
        let mut problem = Self {
            severity,
            message: message.clone(),
            parts: Vec::new(),
            parent: None,
            frames: Default::default(),
            own_frames: 0,
            lines_after: 0,
            quiet_lines: 0,
            message_lines: 1,
            has_paused: false,
        };
        problem.add(message, ESSENTIAL);
        for (height, parent) in parents.enumerate() {
            problem.parent.get_or_insert_with(|| parent.clone());
            problem.add_if_near(parent, height, height > 0);
        }
        heading.inspect(|line| problem.add(line, ESSENTIAL));
        problem
    }

    pub fn add_traceback(&mut self, Traceback(frames): Traceback) {
        let (count, mut own_frames) = (frames.len(), 0);
        for (depth, Frame { line, source }) in frames.into_iter().rev().enumerate() {
            own_frames += usize::from(!line.is_library_frame());
            // The outermost frame is the test, or the program's own entry.
            let level = match own_frames.saturating_sub(ESSENTIAL_FRAMES) {
                1.. if depth + 1 == count => 1,
                beyond => beyond * 2,
            };
            self.add(&line, level);
            source.inspect(|source| self.add(source, level.max(depth.min(1))));
            self.frames[1].push(line);
        }
    }

    /// Adds the lines that lead to the message, which come nearest first.
    pub fn add_lead<'a>(&mut self, lines: impl Iterator<Item = &'a Line>) {
        let mut is_adjacent = self.message.blanks_before == 0;
        for (distance, line) in lines.enumerate() {
            let is_essential = is_adjacent && distance < ESSENTIAL_BEFORE && line.has_words();
            let level = if is_essential {
                ESSENTIAL
            } else {
                distance + 1
            };
            // A message at a place may be the cause, however many there are like it.
            let is_cause = is_essential && line.kind == Kind::Report(Severity::Unlabelled);
            self.add_if_near(line, level, !is_cause);
            if distance == 0 {
                self.add(line, ESSENTIAL_AFTER);
            }
            is_adjacent &= line.blanks_before == 0;
        }
    }

    /// Adds the step of the build that came just before the message.
    pub fn add_step(&mut self, line: &Line) {
        self.add(line, ESSENTIAL_AFTER);
    }

    /// Takes `line` if it goes on with this problem.
    pub fn extend(&mut self, line: &Line) -> bool {
        self.has_paused |= line.blanks_before > 0 || line.kind == Kind::Title;
        let is_deeper = line.indent > self.message.indent;
        // The text of an exception may hold lines that its runner does not indent.
        let awaits_frames =
            self.message.kind == Kind::Exception && self.frames.iter().all(Vec::is_empty);
        let is_outside = !awaits_frames && self.has_paused && line.indent < self.message.indent;
        match line.kind {
            _ if is_outside || self.quiet_lines == MAX_QUIET_LINES => return false,
            Kind::Frame {
                is_before_message: false,
                ..
            } => self.add_frame(line),
            Kind::Plain => self.add_following(line),
            // Dashes set off a part of a report, such as what the test printed.
            Kind::Title if line.text().starts_with('-') => self.add_following(line),
            Kind::Report(Severity::Mention)
                if self.is_sure() && (is_deeper || !self.has_paused) =>
            {
                self.add_following(line);
            }
            Kind::Report(Severity::Unlabelled) if is_deeper && !self.has_paused => {
                self.add_frame(line);
            }
            Kind::Report(_) | Kind::Exception if self.is_continued_by(line) => {
                self.message_lines += 1;
                self.add(line, self.message_lines.saturating_sub(1 + ESSENTIAL_AFTER));
            }
            _ => return false,
        }
        true
    }

    /// Returns the bytes of the essential lines, but no less than a share of the memory held.
    pub fn weight(&self) -> usize {
        let essential = self.parts.iter().filter(|it| it.level == ESSENTIAL);
        let essential = essential.filter(|it| !it.is_only_near);
        let held = self.parts.iter().map(|it| it.line.text().len() + 100);
        (essential.map(|it| it.line.weight()).sum::<usize>()).max(held.sum::<usize>() / 16)
    }

    /// Returns the least that is worth showing: the name, the start of the message, and one place.
    pub fn outline(&self) -> impl Iterator<Item = &Line> {
        let frame = self
            .frames
            .iter()
            .flatten()
            .find(|it| !it.is_library_frame());
        let next = self.message.raw.last_number() + 1;
        let is_announced = self.message.text().ends_with(':');
        let essential = self.parts.iter().filter(|it| it.level == ESSENTIAL);
        let named = essential
            .map(|it| &it.line)
            .filter(move |it| it.kind == Kind::Title || (is_announced && it.number() == next));
        [&self.message]
            .into_iter()
            .chain(&self.parent)
            .chain(named)
            .chain(frame)
    }

    /// Lists the places, with the one nearest to the failure first.
    pub fn places(&self) -> Vec<Place> {
        let text = self.message.text();
        let under_path = || Place::under_path(self.parent.as_ref()?.text(), text);
        let frames = self.frames.iter().flatten();
        let own = Place::in_line(text).or_else(under_path).into_iter();
        own.chain(frames.filter_map(|it| Place::in_line(it.text())))
            .collect()
    }

    pub fn has_place(&self) -> bool {
        self.message.has_place
            || self.frames.iter().any(|it| !it.is_empty())
            || self
                .message
                .text()
                .trim_start()
                .starts_with(|it: char| it.is_ascii_digit())
    }

    pub fn has_traceback(&self) -> bool {
        !self.frames[1].is_empty()
    }

    fn is_sure(&self) -> bool {
        self.severity != Severity::Mention
    }

    /// Some tools start every line of a message with its label, as in `E` or `[ERROR]`.
    fn is_continued_by(&self, line: &Line) -> bool {
        let label = |line: &Line| line.text().split(' ').next().map(str::to_owned);
        let is_indented = |label: &str| line.text()[label.len()..].starts_with("  ");
        line.kind == self.message.kind
            && !self.has_paused
            && self.lines_after == 0
            && self.message_lines < MAX_MESSAGE_LINES
            && label(line).is_some_and(|it| {
                let is_alone = it.len() == line.text().len();
                !it.is_empty()
                    && (is_alone || is_indented(&it))
                    && (!line.has_place || line.kind == Kind::Exception)
                    && Some(it) == label(&self.message)
            })
    }

    fn add_frame(&mut self, line: &Line) {
        self.quiet_lines = 0;
        let is_innermost = self.frames[0].is_empty();
        if (line.is_library_frame() && !is_innermost) || self.frames[0].len() == MAX_FRAMES {
            return;
        }
        self.own_frames += usize::from(!line.is_library_frame());
        let level = match line.is_library_frame() {
            true => ESSENTIAL_AFTER,
            false => self.own_frames.saturating_sub(ESSENTIAL_FRAMES) * 2,
        };
        self.add(line, level);
        self.frames[0].push(line.clone());
    }

    fn add_following(&mut self, line: &Line) {
        self.quiet_lines += 1;
        self.lines_after += usize::from(line.has_words());
        let is_deeper = line.indent > self.message.indent;
        let is_announced = self.message.text().ends_with(':') && self.lines_after == 1;
        let is_essential = line.has_words()
            && (is_deeper || is_announced || !self.has_paused)
            && (self.lines_after <= ESSENTIAL_AFTER
                || (line.is_marked_source() && self.own_frames == 0));
        let level = match is_essential {
            true => ESSENTIAL,
            false => self.lines_after.max(1),
        };
        // The rows of a diff or of a listing are alike, and still belong here.
        let is_row = line.text().starts_with(['-', '+']) || (is_deeper && self.own_frames == 0);
        self.add_if_near(line, level, !is_row);
    }

    fn add(&mut self, line: &Line, level: usize) {
        self.add_if_near(line, level, false);
    }

    fn add_if_near(&mut self, line: &Line, level: usize, is_only_near: bool) {
        if level <= MAX_LEVEL && self.parts.len() < 3 * MAX_LEVEL {
            self.parts.push(Part {
                line: line.clone(),
                level,
                is_only_near,
            });
        }
    }
}
