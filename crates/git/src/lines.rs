//! Maps line numbers between a worktree file and its committed version.

use crate::error::Result;
use crate::model::Lines;
use crate::patch;

/// A run of `len` lines that both versions have, starting at the lines `old` and `new`.
pub struct CommonRun {
    pub old: u32,
    pub new: u32,
    pub len: u32,
}

pub struct LineMap {
    runs: Vec<CommonRun>,
    old_len: u32,
}

/// Counts the lines of `text`, including a last one without a newline.
pub fn count(text: &[u8]) -> u32 {
    let ends = memchr::memchr_iter(b'\n', text).count();
    (ends + usize::from(text.last().is_some_and(|&last| last != b'\n'))) as u32
}

impl LineMap {
    pub fn between(before: &[u8], after: &[u8]) -> Result<Self> {
        let (mut runs, mut old, mut new) = (Vec::new(), 1, 1);
        if before != after {
            let patch = patch::line_diff(before, after, 0)?;
            for number in 0..patch.num_hunks() {
                let (hunk, _) = patch.hunk(number)?;
                // A hunk that adds no lines gives the number of the line before it as its start.
                let len = hunk.new_start() + u32::from(hunk.new_lines() == 0) - new;
                runs.push(CommonRun { old, new, len });
                old += len + hunk.old_lines();
                new += len + hunk.new_lines();
            }
        }
        let (len, old_len) = (count(after) + 1 - new, count(before));
        runs.push(CommonRun { old, new, len });
        runs.retain(|run| run.len > 0);
        Ok(Self { runs, old_len })
    }

    /// Returns the parts of the new `lines` that the old version has too.
    pub fn common_runs(&self, lines: &Lines) -> impl Iterator<Item = CommonRun> {
        self.runs.iter().filter_map(|run| {
            let first = run.new.max(*lines.start());
            let last = (run.new + run.len - 1).min(*lines.end());
            (first <= last).then(|| CommonRun {
                old: run.old + first - run.new,
                new: first,
                len: last - first + 1,
            })
        })
    }

    /// Returns the old lines that the new `lines` keep or replace, or `None` if all are additions.
    pub fn to_old(&self, lines: &Lines) -> Option<Lines> {
        let (start, end) = (*lines.start(), *lines.end());
        let first = match self.runs.iter().rfind(|run| run.new <= start) {
            Some(run) => run.old + run.len.min(start - run.new),
            None => 1,
        };
        let last = match self.runs.iter().find(|run| run.new + run.len > end) {
            Some(run) if end < run.new => run.old - 1,
            Some(run) => run.old + end - run.new,
            None => self.old_len,
        };
        (first <= last).then_some(first..=last)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_move_back_across_additions_and_replacements() {
        let map = LineMap::between(b"a\nb\nc\nd\n", b"new\na\nB\nc\nd\n").unwrap();
        assert_eq!(map.to_old(&(1..=1)), None);
        assert_eq!(map.to_old(&(3..=3)), Some(2..=2));
        assert_eq!(map.to_old(&(1..=4)), Some(1..=3));
        assert_eq!(map.to_old(&(5..=5)), Some(4..=4));
    }
}
