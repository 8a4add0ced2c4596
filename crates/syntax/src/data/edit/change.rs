//! What is asked of a file's parts, and the splices that come of it.

use std::ops::Range;

/// What to do at the part of a file that an edit names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation<'a> {
    Replace(&'a str),
    Delete,
    InsertBefore(&'a str),
    InsertAfter(&'a str),
}

/// Replaces some bytes of a text, for the edit with the number `edit`. New line ends are LF.
#[derive(Clone, Debug)]
pub struct Splice {
    pub edit: usize,
    pub range: Range<usize>,
    pub new: String,
}

/// The reason why the edit with the number `edit` cannot be made.
#[derive(Debug)]
pub struct Refusal {
    pub edit: usize,
    pub reason: String,
}

/// New entries, indented for their place but for the first line.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entries {
    /// The text ends with the last value.
    pub text: String,
    /// The comments after that, without any comma.
    pub tail: String,
}

#[derive(Default)]
pub(crate) enum Fate {
    #[default]
    Kept,
    Replaced(Entries),
    Deleted,
}

/// Everything that a call does at one entry.
#[derive(Default)]
pub(crate) struct Change {
    pub edit: usize,
    pub before: Vec<Entries>,
    pub fate: Fate,
    pub after: Vec<Entries>,
    /// A TOML table may take in the nodes up to this one.
    pub last: Option<usize>,
}

impl Change {
    pub fn leaves_nothing(&self) -> bool {
        matches!(self.fate, Fate::Deleted) && self.before.is_empty() && self.after.is_empty()
    }

    pub fn splice(&self, range: Range<usize>, new: impl Into<String>) -> Splice {
        Splice {
            edit: self.edit,
            range,
            new: new.into(),
        }
    }
}

/// Sorts splices and joins those that touch. Those at one offset keep their order.
pub(crate) fn join(mut splices: Vec<Splice>) -> Result<Vec<Splice>, Refusal> {
    splices.sort_by_key(|it| (it.range.start, it.range.end));
    let mut joined: Vec<Splice> = Vec::new();
    for next in splices {
        match joined.last_mut() {
            Some(last) if next.range.start <= last.range.end => {
                let only_removes = next.new.is_empty() && last.new.is_empty();
                if next.range.start < last.range.end && !only_removes {
                    return Err(overlap(last.edit, next.edit));
                }
                last.range.end = last.range.end.max(next.range.end);
                last.new += &next.new;
            }
            _ => joined.push(next),
        }
    }
    Ok(joined)
}

pub(crate) fn overlap(a: usize, b: usize) -> Refusal {
    Refusal {
        edit: a.max(b),
        reason: format!("it overlaps edit {}; merge them into one", a.min(b) + 1),
    }
}

/// Applies splices that are in order and do not overlap.
pub(crate) fn apply(text: &str, splices: &[Splice]) -> String {
    let (mut edited, mut copied) = (String::with_capacity(text.len()), 0);
    for Splice { range, new, .. } in splices {
        edited.extend([&text[copied..range.start], new]);
        copied = range.end;
    }
    edited + &text[copied..]
}
