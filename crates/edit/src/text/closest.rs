//! Finds the text that the caller most likely meant, when what it quoted does not occur.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt::Write;

use foldhash::{HashMap, HashSet};
use vfs::RelPath;

use super::lines::{LineIndex, clip};
use crate::deadline::Deadline;
use crate::{Error, Result};

/// At most this many lines are compared and shown.
const WINDOW: usize = 24;
/// Only this much of the start of a wanted line is compared.
const COMPARED_BYTES: usize = 1000;
/// About this many pairs of lines are compared in all.
const COMPARISONS: usize = 4000;
/// Text that is less similar than this would not help the caller.
const MIN_SIMILARITY: f64 = 0.4;

/// Returns the error for `wanted`, which the message calls `what`, not occurring in `file`.
pub(crate) fn no_match(
    path: &RelPath,
    what: &str,
    file: &LineIndex,
    wanted: &str,
    deadline: &Deadline,
) -> Error {
    let hint = match hint(path, file, wanted, deadline) {
        Ok(hint) => hint,
        Err(Error::Timeout(_)) => "; read the file again".into(),
        Err(error) => return error,
    };
    Error::NoMatch {
        path: path.clone(),
        what: what.into(),
        hint,
    }
}

/// Returns the end of that message, which quotes the closest lines or else says what to do.
fn hint(path: &RelPath, file: &LineIndex, wanted: &str, deadline: &Deadline) -> Result<String> {
    let wanted = trimmed_lines(wanted);
    let Some(start) = best_start(file, &wanted, deadline)? else {
        return Ok(", and nothing there is close to it; read the file again".into());
    };
    let end = (start + wanted.len()).min(file.count());
    let mut pairs = file.bodies(start..end).zip(&wanted);
    let differs = start
        + pairs
            .position(|(it, wanted)| !it.contains(wanted))
            .unwrap_or(0);
    // A long text is shown from just above its first difference.
    let first = if end - start > WINDOW {
        differs.saturating_sub(3).max(start)
    } else {
        start
    };
    let last = end.min(first + WINDOW);
    let mut out = format!(". The closest text is {path}:{}", first + 1);
    if last > first + 1 {
        let _ = write!(out, "-{last}, which first differs at line {}", differs + 1);
    }
    out.push(':');
    for line in file.bodies(first..last) {
        let _ = write!(out, "\n{}", clip(line));
    }
    Ok(out)
}

/// Returns the index of the line at which the closest text starts, if any is close.
pub(crate) fn start(file: &LineIndex, wanted: &str, deadline: &Deadline) -> Result<Option<usize>> {
    best_start(file, &trimmed_lines(wanted), deadline)
}

fn trimmed_lines(text: &str) -> Vec<&str> {
    let lines = text.trim_matches(['\r', '\n']).lines();
    lines.map(str::trim).collect()
}

/// Compares the likeliest starts with `wanted`, line by line.
fn best_start(file: &LineIndex, wanted: &[&str], deadline: &Deadline) -> Result<Option<usize>> {
    let head = wanted.iter().take(WINDOW);
    let wanted = Vec::from_iter(head.map(|it| &it[..it.floor_char_boundary(COMPARED_BYTES)]));
    let mut best: Option<(f64, usize)> = None;
    for start in likely_starts(file, &wanted, deadline)? {
        deadline.check()?;
        let score = similarity(file.bodies(start..start + wanted.len()), &wanted);
        if score >= MIN_SIMILARITY && best.is_none_or(|(best, _)| score > best) {
            best = Some((score, start));
        }
    }
    Ok(best.map(|(_, start)| start))
}

/// A word of the wanted text.
#[derive(Default)]
struct Word {
    /// It occurs in these wanted lines.
    offsets: HashSet<usize>,
    /// It occurs in this many of the file's lines.
    frequency: usize,
    /// This was the last line to be counted, over both passes.
    last_visit: usize,
}

/// Lines that share rare words with `wanted` vote for where it would start. The leaders come first.
fn likely_starts(file: &LineIndex, wanted: &[&str], deadline: &Deadline) -> Result<Vec<usize>> {
    let mut known: HashMap<&str, Word> = HashMap::default();
    for (offset, line) in wanted.iter().enumerate() {
        for word in words(line) {
            known.entry(word).or_default().offsets.insert(offset);
        }
    }
    let mut visit = 0;
    let mut for_each_word = |line: &str, action: &mut dyn FnMut(&mut Word)| {
        visit += 1;
        for word in words(line) {
            if let Some(word) = known.get_mut(word).filter(|it| it.last_visit != visit) {
                word.last_visit = visit;
                action(word);
            }
        }
        deadline.tick()
    };
    for line in file.text().lines() {
        for_each_word(line, &mut |word| word.frequency += 1)?;
    }
    // The bits of a positive float order as it does. The heap's top is the weakest leader.
    let (mut leaders, most) = (BinaryHeap::new(), COMPARISONS / wanted.len().max(1));
    // A start has all its votes once `WINDOW` lines have passed, so a ring holds the open ones.
    let mut votes = [0.0_f64; WINDOW];
    let padded = file.text().lines().chain([""; WINDOW - 1]);
    for (index, line) in padded.enumerate() {
        for_each_word(line, &mut |word| {
            for &offset in &word.offsets {
                votes[index.saturating_sub(offset) % WINDOW] += 1.0 / word.frequency as f64;
            }
        })?;
        if let Some(start) = index.checked_sub(WINDOW - 1) {
            let total = std::mem::take(&mut votes[start % WINDOW]);
            let entry = (Reverse(total.to_bits()), start);
            if leaders.len() < most {
                leaders.push(entry);
            } else if let Some(mut weakest) = leaders.peek_mut().filter(|it| entry < **it) {
                *weakest = entry;
            }
        }
    }
    let leaders = leaders.into_sorted_vec().into_iter();
    Ok(leaders.map(|(_, start)| start).collect())
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

/// Returns a score from 0 to 1, in which each wanted line is weighted by its length.
fn similarity<'a>(file: impl Iterator<Item = &'a str>, wanted: &[&str]) -> f64 {
    let alike = |(line, wanted): (&str, &&str)| {
        let share = if line.contains(wanted) {
            1.0
        } else {
            strsim::sorensen_dice(&clip(line), &clip(wanted))
        };
        share * wanted.len() as f64
    };
    let total: usize = wanted.iter().map(|line| line.len()).sum();
    file.zip(wanted).map(alike).sum::<f64>() / total.max(1) as f64
}
