//! Finds the text that the caller most likely meant, when what it quoted does not occur.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use vfs::RelPath;

use super::lines::{LineIndex, clip};
use crate::Error;

/// At most this many lines are compared and shown.
const WINDOW: usize = 24;
/// Text that is less similar than this would not help the caller.
const MIN_SIMILARITY: f64 = 0.4;

/// Returns the error for `wanted`, which the message calls `what`, not occurring in `text`.
pub(crate) fn no_match(path: &RelPath, what: &str, text: &str, wanted: &str) -> Error {
    Error::NoMatch {
        path: path.clone(),
        what: what.into(),
        hint: hint(path, text, wanted),
    }
}

/// Returns the end of that message, which quotes the closest lines or else says what to do.
fn hint(path: &RelPath, text: &str, wanted: &str) -> String {
    let file = LineIndex::new(text).bodies();
    let wanted: Vec<&str> = wanted
        .trim_matches(['\r', '\n'])
        .lines()
        .map(str::trim)
        .collect();
    let Some(start) = best_start(&file, &wanted) else {
        return ", and nothing there is close to it; read the file again".into();
    };
    let end = (start + wanted.len()).min(file.len());
    let differs = (start..end)
        .find(|&at| !file[at].contains(wanted[at - start]))
        .unwrap_or(start);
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
    for line in &file[first..last] {
        let _ = write!(out, "\n{}", clip(line));
    }
    out
}

/// Lines that share rare words with `wanted` vote for where it would start; the
/// leading candidates are then compared line by line.
fn best_start(file: &[&str], wanted: &[&str]) -> Option<usize> {
    let wanted = &wanted[..wanted.len().min(WINDOW)];
    let mut lines_with: HashMap<&str, Vec<usize>> = wanted
        .iter()
        .flat_map(|line| words(line))
        .map(|word| (word, Vec::new()))
        .collect();
    for (index, line) in file.iter().enumerate() {
        for word in words(line) {
            if let Some(lines) = lines_with.get_mut(word)
                && lines.last() != Some(&index)
            {
                lines.push(index);
            }
        }
    }
    let mut votes = vec![0.0; file.len()];
    for (offset, line) in wanted.iter().enumerate() {
        for word in words(line).collect::<HashSet<_>>() {
            let lines = &lines_with[word];
            lines
                .iter()
                .for_each(|index| votes[index.saturating_sub(offset)] += 1.0 / lines.len() as f64);
        }
    }
    let mut starts: Vec<usize> = (0..file.len()).collect();
    starts.sort_by(|&a, &b| f64::total_cmp(&votes[b], &votes[a]));
    starts
        .into_iter()
        .take(4000 / wanted.len().max(1))
        .map(|start| (similarity(&file[start..], wanted), start))
        .filter(|&(similarity, _)| similarity >= MIN_SIMILARITY)
        .min_by(|a, b| b.0.total_cmp(&a.0))
        .map(|(_, start)| start)
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

/// Returns a score from 0 to 1, in which each wanted line is weighted by its length.
fn similarity(file: &[&str], wanted: &[&str]) -> f64 {
    let alike = |(line, wanted): (&&str, &&str)| {
        let share = if line.contains(wanted) {
            1.0
        } else {
            strsim::sorensen_dice(&clip(line), &clip(wanted))
        };
        share * wanted.len() as f64
    };
    let total: usize = wanted.iter().map(|line| line.len()).sum();
    file.iter().zip(wanted).map(alike).sum::<f64>() / total.max(1) as f64
}
