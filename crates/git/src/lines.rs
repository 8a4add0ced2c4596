//! Carries line numbers from a worktree file back to its committed version.

use crate::{Lines, Result};

/// A run of lines that both versions have.
#[derive(Clone, Copy)]
pub struct Kept {
    pub old: u32,
    pub new: u32,
    pub len: u32,
}

pub struct LineMap {
    kept: Vec<Kept>,
    old_len: u32,
}

pub fn count(text: &[u8]) -> u32 {
    let ends = memchr::memchr_iter(b'\n', text).count();
    (ends + usize::from(text.last().is_some_and(|&last| last != b'\n'))) as u32
}

impl LineMap {
    pub fn between(before: &[u8], after: &[u8]) -> Result<Self> {
        let (mut kept, mut old, mut new) = (Vec::new(), 1, 1);
        if before != after {
            let mut options = git2::DiffOptions::new();
            options
                .context_lines(0)
                .indent_heuristic(true)
                .force_text(true);
            let patch = git2::Patch::from_buffers(before, None, after, None, Some(&mut options))?;
            for number in 0..patch.num_hunks() {
                let (hunk, _) = patch.hunk(number)?;
                // An empty side names the line before the gap.
                let len = hunk.new_start() + u32::from(hunk.new_lines() == 0) - new;
                kept.push(Kept { old, new, len });
                old += len + hunk.old_lines();
                new += len + hunk.new_lines();
            }
        }
        kept.push(Kept {
            old,
            new,
            len: count(after) + 1 - new,
        });
        kept.retain(|run| run.len > 0);
        Ok(Self {
            kept,
            old_len: count(before),
        })
    }

    /// The parts of the new `lines` that the old version has too.
    pub fn kept_in(&self, lines: &Lines) -> impl Iterator<Item = Kept> {
        self.kept.iter().filter_map(|run| {
            let first = run.new.max(*lines.start());
            let last = (run.new + run.len - 1).min(*lines.end());
            (first <= last).then(|| Kept {
                old: run.old + first - run.new,
                new: first,
                len: last - first + 1,
            })
        })
    }

    /// The old lines that the new `lines` keep or replace; `None` when they are all additions.
    pub fn to_old(&self, lines: &Lines) -> Option<Lines> {
        let (start, end) = (*lines.start(), *lines.end());
        let first = self
            .kept
            .iter()
            .rfind(|run| run.new <= start)
            .map_or(1, |run| run.old + run.len.min(start - run.new));
        let last =
            self.kept
                .iter()
                .find(|run| run.new + run.len > end)
                .map_or(self.old_len, |run| {
                    if end < run.new {
                        run.old - 1
                    } else {
                        run.old + end - run.new
                    }
                });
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
