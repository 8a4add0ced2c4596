//! The lines that have been chosen, and the bytes that they take together with the marks of the cuts.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::line::{LONG_LINE, Line};
use super::vocabulary::Severity;

/// The message of an error is cut at this length.
const LONG_MESSAGE: usize = 1000;

pub(super) struct Excerpt {
    chosen: BTreeMap<usize, (Line, String)>,
    /// The numbers of the output's lines.
    lines: RangeInclusive<usize>,
    budget: usize,
    size: usize,
}

impl Excerpt {
    pub fn new(lines: RangeInclusive<usize>, budget: usize) -> Self {
        let mut excerpt = Self {
            chosen: BTreeMap::new(),
            lines,
            budget,
            size: 0,
        };
        excerpt.size = excerpt.between(None, None).len();
        excerpt
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Adds `line` unless the excerpt would pass `limit` or its budget. Returns whether it is there.
    pub fn add(&mut self, line: &Line, limit: usize) -> bool {
        if self.chosen.contains_key(&line.number()) {
            return true;
        }
        let length = match self.lines.clone().nth(2) {
            None => self.budget,
            Some(_) if is_error(line) => LONG_MESSAGE,
            Some(_) => LONG_LINE,
        };
        let text = line.raw.render(length.min(self.budget / 2));
        let (with, without) = self.joints(line);
        let size = self.size + with + text.len() - without;
        let fits = size <= limit.min(self.budget);
        if fits {
            self.chosen.insert(line.number(), (line.clone(), text));
            self.size = size;
        }
        fits
    }

    /// Adds all of `lines` or none.
    pub fn add_all<'a>(&mut self, lines: impl Iterator<Item = &'a Line>, limit: usize) -> bool {
        let (size, mut added) = (self.size, Vec::new());
        for line in lines {
            let is_new = !self.chosen.contains_key(&line.number());
            if !self.add(line, limit) {
                added.iter().for_each(|it| drop(self.chosen.remove(it)));
                self.size = size;
                return false;
            }
            added.extend(is_new.then(|| line.number()));
        }
        true
    }

    /// Adds lines in their order, until one would take the excerpt past `limit`.
    pub fn add_while<'a>(&mut self, mut lines: impl Iterator<Item = &'a Line>, limit: usize) {
        lines.all(|line| self.add(line, limit));
    }

    pub fn shown_lines(&self) -> usize {
        self.chosen.values().map(|it| 1 + it.0.raw.repeats).sum()
    }

    /// Counts the chosen lines that report an error, after the line `start`.
    pub fn errors_after(&self, start: usize) -> usize {
        let lines = self.chosen.range(start + 1..);
        lines.filter(|(_, (line, _))| is_error(line)).count()
    }

    pub fn render(&self) -> String {
        let (mut text, mut previous) = (String::new(), None);
        for (line, rendered) in self.chosen.values() {
            text += &self.between(previous.replace(line), Some(line));
            text += rendered;
        }
        text += &self.between(previous, None);
        if text.len() > self.budget {
            text.clear();
        }
        text
    }

    /// Returns the bytes between the neighbours of `line`, with it and without it.
    fn joints(&self, line: &Line) -> (usize, usize) {
        let above = self.chosen.range(..line.number()).next_back();
        let below = self.chosen.range(line.number()..).next();
        let [above, below] = [above, below].map(|it| it.map(|(_, (line, _))| line));
        let with = self.between(above, Some(line)).len() + self.between(Some(line), below).len();
        (with, self.between(above, below).len())
    }

    /// Returns what stands between two chosen lines. `None` is the output's start, or its end.
    fn between(&self, above: Option<&Line>, below: Option<&Line>) -> String {
        let first = above.map_or(*self.lines.start(), |it| it.raw.last_number() + 1);
        let end = below.map_or(self.lines.end() + 1, |it| it.number());
        match end.saturating_sub(first) {
            0 => String::new(),
            count if below.is_some_and(|it| it.blanks_before >= count) => "\n".to_owned(),
            1 => format!("[… line {first} …]\n"),
            _ => format!("[… lines {first}-{} …]\n", end - 1),
        }
    }
}

fn is_error(line: &Line) -> bool {
    line.kind.severity() == Some(Severity::Error)
}
