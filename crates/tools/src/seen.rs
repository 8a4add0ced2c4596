//! The lines that one agent has been shown, so that it replaces none that it has not read.
//!
//! Invariant: a line counts as seen only while the file still has the text that
//! was shown. Forgetting is always safe: it costs the agent one more read.

use std::collections::{BTreeMap, HashMap};
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use edit::{LineIndex, excerpt_of_changes};
use parking_lot::Mutex;
use syntax::Lines;
use vfs::Location;

/// Past this size, the files shown longest ago are forgotten.
const MAX_BYTES: usize = 16 << 20;
/// A line costs this much beyond its text.
const LINE_OVERHEAD: usize = 48;
const MAX_LINES: usize = MAX_BYTES / LINE_OVERHEAD;

#[derive(Default)]
pub struct Seen(Mutex<Files>);

#[derive(Default)]
struct Files {
    /// The key is the real path, so that a link and its target are one file.
    shown: HashMap<PathBuf, Shown>,
    bytes: usize,
    clock: u64,
}

/// The text last shown at each line of a file, indexed from 0.
#[derive(Default)]
struct Shown {
    lines: BTreeMap<usize, Line>,
    bytes: usize,
    last_used: u64,
}

struct Line {
    text: Box<str>,
    /// The agent's own edit has moved it since it was shown.
    renumbered: bool,
}

/// How the agent named the lines that it replaces.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Named {
    WholeFile,
    ByNumber,
    /// The lines were named as a symbol, which may have moved since it was shown.
    ByContent,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Seen,
    /// The lines were seen, but under other numbers, before the agent's own edit moved them.
    Renumbered,
    /// This holds the first and the last line that was never shown, counted from 1.
    Unseen(RangeInclusive<usize>),
    /// This holds an excerpt of what changed.
    Changed(String),
}

/// `before` was the text of `source`, and `after` is that of `file`. They differ for a move.
pub struct OwnEdit<'a> {
    pub source: &'a Location,
    pub file: &'a Location,
    pub before: &'a str,
    pub after: &'a str,
}

impl Seen {
    /// Notes that `lines` (counted from 1) were shown, of a file that has `total` lines. `text` must
    /// hold them.
    pub fn record(
        &self,
        file: &Location,
        text: &Lines,
        total: usize,
        lines: impl IntoIterator<Item = RangeInclusive<usize>>,
    ) {
        self.0.lock().update(file, |shown| {
            for (first, last) in lines.into_iter().map(RangeInclusive::into_inner) {
                for (line, index) in text.slice(first, last).lines().zip(first - 1..) {
                    shown.refresh(index, line);
                }
            }
            shown.truncate(total);
        });
    }

    /// Notes the lines that an edit's reply showed. They count as renumbered, because a call that
    /// was sent in the same turn names lines by their earlier numbers.
    pub fn record_after_edit(
        &self,
        file: &Location,
        text: &Lines,
        lines: impl Iterator<Item = RangeInclusive<usize>>,
    ) {
        self.0.lock().update(file, |shown| {
            for number in lines.flatten() {
                let line = text.get(number);
                if shown
                    .lines
                    .get(&(number - 1))
                    .is_none_or(|it| *it.text != *line)
                {
                    shown.insert(number - 1, line.into(), true);
                }
            }
        });
    }

    pub fn bytes(&self) -> u64 {
        self.0.lock().bytes as u64
    }

    /// Whether the agent knows what `range` (indexed from 0) of `lines` holds now.
    pub fn check(
        &self,
        file: &Location,
        lines: &LineIndex,
        range: Range<usize>,
        named: Named,
    ) -> Verdict {
        let files = self.0.lock();
        let nothing = BTreeMap::new();
        let shown = files
            .shown
            .get(&file.real)
            .map_or(&nothing, |shown| &shown.lines);
        let current = lines.bodies(range.clone());
        let shown_at = |start: usize| {
            current
                .clone()
                .zip(start..)
                .all(|(text, index)| shown.get(&index).is_some_and(|line| *line.text == *text))
        };
        let compared = range.start..if named == Named::WholeFile {
            usize::MAX
        } else {
            range.end
        };
        let mut starts = std::iter::once(&range.start).chain(shown.keys());
        if named == Named::ByContent && starts.any(|&start| shown_at(start)) {
            return Verdict::Seen;
        }
        // Blank lines between two pieces that were shown hide nothing.
        let is_known = |(text, index): (&str, usize)| match shown.get(&index) {
            Some(line) => *line.text == *text,
            None => text.trim().is_empty() && index != range.start && index + 1 != range.end,
        };
        let is_all_known = current.clone().zip(range.start..).all(is_known);
        if is_all_known && shown.range(range.end..compared.end).next().is_none() {
            let renumbered =
                named == Named::ByNumber && shown.range(range).any(|(_, line)| line.renumbered);
            return if renumbered {
                Verdict::Renumbered
            } else {
                Verdict::Seen
            };
        }
        if shown
            .range(compared.clone())
            .any(|(&index, line)| index >= lines.count() || *line.text != *lines.body(index))
        {
            // Only lines that were shown can be said to have changed, so the run around the range is compared.
            let start = shown
                .range(compared.clone())
                .next()
                .map_or(range.start, |(&index, _)| index);
            let start = (0..start)
                .rev()
                .take_while(|index| shown.contains_key(index))
                .last()
                .unwrap_or(start);
            let then: Vec<&str> = (start..)
                .map_while(|index| Some(&*shown.get(&index)?.text))
                .collect();
            let end = if named == Named::WholeFile {
                lines.count().min(start + then.len() + MAX_LINES)
            } else {
                (start + then.len()).min(lines.count())
            };
            let now: Vec<&str> = lines.bodies(start..end.max(start)).collect();
            return Verdict::Changed(excerpt_of_changes(&then, &now, start + 1));
        }
        let mut unseen = range.clone().filter(|index| !shown.contains_key(index));
        let first = unseen.next().unwrap_or(range.start);
        Verdict::Unseen(first + 1..=unseen.next_back().unwrap_or(first) + 1)
    }

    /// Follows the agent's own edits, made all at once. A new line counts as seen
    /// if the lines that it replaces were, or if the agent `wrote` all of it.
    pub fn follow_edits<'a>(
        &self,
        edits: impl Iterator<Item = OwnEdit<'a>>,
        wrote: impl Fn(&str) -> bool,
    ) {
        let mut files = self.0.lock();
        // All are taken out first, since two files may have changed places.
        let edits: Vec<_> = edits
            .map(|edit| (files.remove(edit.source), edit))
            .collect();
        for (earlier, edit) in edits {
            files.update(edit.file, |shown| *shown = earlier.after(&edit, &wrote));
        }
    }
}

impl Files {
    fn remove(&mut self, file: &Location) -> Shown {
        let shown = self.shown.remove(&file.real).unwrap_or_default();
        self.bytes -= shown.bytes;
        shown
    }

    fn update(&mut self, file: &Location, change: impl FnOnce(&mut Shown)) {
        let mut shown = self.remove(file);
        change(&mut shown);
        self.clock += 1;
        shown.last_used = self.clock;
        if self.bytes + shown.bytes > MAX_BYTES {
            self.forget_older_half();
        }
        self.bytes += shown.bytes;
        self.shown.insert(file.real.clone(), shown);
    }

    fn forget_older_half(&mut self) {
        let mut ages: Vec<u64> = self.shown.values().map(|shown| shown.last_used).collect();
        ages.sort_unstable();
        let median = ages.get(ages.len() / 2).copied().unwrap_or_default();
        self.shown.retain(|_, shown| shown.last_used > median);
        self.bytes = self.shown.values().map(|shown| shown.bytes).sum();
    }
}

impl Shown {
    fn after(mut self, edit: &OwnEdit, wrote: impl Fn(&str) -> bool) -> Shown {
        let (before, after) = (LineIndex::new(edit.before), LineIndex::new(edit.after));
        let runs = before.align(&after);
        let mut shown = Shown::default();
        for (old, new, same) in runs {
            if same {
                for (index, line) in self.lines.extract_if(old.clone(), |_, _| true) {
                    let renumbered = line.renumbered || old.start != new.start;
                    shown.insert(new.start + index - old.start, line.text, renumbered);
                }
            } else {
                let knew = |index| {
                    self.lines
                        .get(&index)
                        .is_some_and(|line| *line.text == *before.body(index))
                };
                let knew_all = old.clone().all(knew);
                for (index, line) in new.clone().zip(after.bodies(new.clone())) {
                    if knew_all || wrote(line) {
                        shown.insert(index, line.into(), old != new && before.count() > 0);
                    }
                }
            }
        }
        shown
    }

    fn refresh(&mut self, index: usize, text: &str) {
        match self.lines.get_mut(&index) {
            Some(line) if *line.text == *text => line.renumbered = false,
            _ => self.insert(index, text.into(), false),
        }
    }

    fn insert(&mut self, index: usize, text: Box<str>, renumbered: bool) {
        self.bytes += text.len() + LINE_OVERHEAD;
        if let Some(replaced) = self.lines.insert(index, Line { text, renumbered }) {
            self.bytes -= replaced.text.len() + LINE_OVERHEAD;
        }
    }

    fn truncate(&mut self, count: usize) {
        let dropped = self.lines.split_off(&count);
        self.bytes -= dropped
            .values()
            .map(|line| line.text.len() + LINE_OVERHEAD)
            .sum::<usize>();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(name: &str) -> Location {
        Location {
            path: name.into(),
            real: name.into(),
        }
    }

    fn record<const N: usize>(
        seen: &Seen,
        file: &Location,
        text: &str,
        shown: [RangeInclusive<usize>; N],
    ) {
        let lines = Lines::new(text);
        seen.record(file, &lines, lines.count(), shown);
    }

    fn check(
        seen: &Seen,
        file: &Location,
        text: &str,
        range: Range<usize>,
        named: Named,
    ) -> Verdict {
        seen.check(file, &LineIndex::new(text), range, named)
    }

    #[test]
    fn only_lines_shown_with_their_present_text_are_seen() {
        let (seen, f) = (Seen::default(), file("f"));
        record(&seen, &f, "a\r\nb\r\nc\r\nd", [4..=4, 1..=2]);
        assert_eq!(
            check(&seen, &f, "a\nb\nc\nd", 0..2, Named::ByNumber),
            Verdict::Seen
        );
        assert_eq!(
            check(&seen, &f, "a\nb\nc\nd", 0..4, Named::WholeFile),
            Verdict::Unseen(3..=3)
        );
        assert_eq!(
            check(&seen, &f, "a\nB\nc\nd", 1..2, Named::ByNumber),
            Verdict::Changed("\n@@ line 2\n-b\n+B".into())
        );
        assert!(matches!(
            check(&seen, &f, "a\nb\n", 0..2, Named::WholeFile),
            Verdict::Changed(_)
        ));
    }

    #[test]
    fn a_symbol_may_move_but_a_range_may_not() {
        let (seen, f) = (Seen::default(), file("f"));
        record(&seen, &f, "a\nb\nc\n", [1..=usize::MAX]);
        assert_eq!(
            check(&seen, &f, "new\na\nb\nc\n", 2..4, Named::ByContent),
            Verdict::Seen
        );
        assert!(matches!(
            check(&seen, &f, "new\na\nb\nc\n", 1..3, Named::ByNumber),
            Verdict::Changed(_)
        ));
    }

    #[test]
    fn the_agents_own_edits_are_followed() {
        let (seen, f) = (Seen::default(), file("f"));
        record(&seen, &f, "a\nb\nc\n", [1..=2]);
        seen.follow_edits(
            [OwnEdit {
                source: &f,
                file: &f,
                before: "a\nb\nc\n",
                after: "x\na\nb\nC\n",
            }]
            .into_iter(),
            |_| false,
        );
        assert_eq!(
            check(&seen, &f, "x\na\nb\nC\n", 0..3, Named::ByNumber),
            Verdict::Renumbered
        );
        assert_eq!(
            check(&seen, &f, "x\na\nb\nC\n", 0..4, Named::WholeFile),
            Verdict::Unseen(4..=4)
        );
    }

    #[test]
    fn the_oldest_files_are_forgotten_past_the_bound() {
        let (seen, text) = (Seen::default(), "x".repeat(1 << 20));
        (0..40).for_each(|n| record(&seen, &file(&n.to_string()), &text, [1..=1]));
        assert!(seen.0.lock().bytes <= MAX_BYTES);
        assert_eq!(
            check(&seen, &file("0"), &text, 0..1, Named::WholeFile),
            Verdict::Unseen(1..=1)
        );
        assert_eq!(
            check(&seen, &file("39"), &text, 0..1, Named::WholeFile),
            Verdict::Seen
        );
    }
}
