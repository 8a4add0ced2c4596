//! Log and blame as text: one line a commit.

use std::cmp::Reverse;
use std::collections::HashMap;

use git::{BlameQuery, LogQuery};

use super::place::Place;
use super::{Arguments, clip, headline, push_page};
use crate::{Call, Error, Kind, Result, budget, text};

const DEFAULT_TOKENS: usize = 2000;
const DEFAULT_COMMITS: usize = 20;
/// No line of a log is shorter.
const MIN_LINE_BYTES: usize = 30;

pub(super) fn log(call: &Call, arguments: &Arguments, place: &Place) -> Result<String> {
    let room = budget::bytes(arguments.max, DEFAULT_TOKENS);
    let wanted = arguments.limit.unwrap_or(if arguments.max.is_some() {
        usize::MAX
    } else {
        DEFAULT_COMMITS
    });
    let query = LogQuery {
        rev: arguments.rev.clone(),
        path: place.path.clone(),
        glob: place.glob().cloned(),
        lines: place.lines(call, arguments.rev.as_deref())?,
        find: arguments.find.clone(),
        skip: arguments.skip,
        limit: wanted.clamp(1, room / MIN_LINE_BYTES),
    };
    let log = call.git.log(&query, call.cancel)?;
    if log.commits.is_empty() {
        if query.glob.is_none() {
            super::check_logged(call, &query)?;
        }
        return Ok(match (&query.find, query.skip) {
            (_, skip @ 1..) => format!("no commits after the first {skip}"),
            (Some(text), _) => format!(
                "no commit adds or removes {text:?}{} (exact text; merges and denied files are not searched)",
                place.suffix(call)
            ),
            (None, _) if query.lines.is_some() => "no commits change those lines".to_owned(),
            (None, _) => format!("no commits{}", place.suffix(call)),
        });
    }
    let mut reply = String::new();
    let shown = budget::push_lines(
        &mut reply,
        room,
        log.commits
            .iter()
            .map(|commit| clip(&headline(commit), room / 2)),
    );
    if log.more || shown < log.commits.len() {
        reply += &format!(
            "{} shown; skip={} gives older ones",
            text::count(shown, "commit"),
            arguments.skip + shown
        );
    }
    Ok(reply)
}

pub(super) fn blame(call: &Call, arguments: &Arguments, place: &Place) -> Result<String> {
    let path = place.path.as_ref().ok_or_else(|| {
        Error::new(
            Kind::BadParams,
            "blame needs `path`: a.rs, a.rs:10-40 or a.rs#symbol",
        )
    })?;
    if arguments.rev.is_none() {
        place.check_exists(call)?;
    }
    let query = BlameQuery {
        rev: arguments.rev.clone(),
        lines: place.lines(call, arguments.rev.as_deref())?,
    };
    let hunks = call.git.blame(path, &query, call.cancel)?;
    let name = call.show(path) + &query.rev.map_or_else(String::new, |rev| format!("@{rev}"));
    let Some((first, last)) = hunks.first().zip(hunks.last()) else {
        return Ok(format!("{name} is empty"));
    };

    let mut by_commit = HashMap::new();
    for hunk in &hunks {
        let (start, end) = hunk.lines.clone().into_inner();
        let (_, _, ranges) = by_commit
            .entry(hunk.commit.as_ref().map(|commit| &commit.id))
            .or_insert((&hunk.commit, start, Vec::new()));
        ranges.push(if start == end {
            start.to_string()
        } else {
            format!("{start}-{end}")
        });
    }
    let mut groups: Vec<_> = by_commit.into_values().collect();
    groups.sort_by_key(|(commit, start, _)| {
        (
            commit.as_ref().map(|commit| Reverse(commit.date.seconds)),
            *start,
        )
    });
    let rows: Vec<_> = groups
        .iter()
        .map(|(commit, _, ranges)| {
            format!(
                "{} [{}]",
                commit
                    .as_deref()
                    .map_or_else(|| "not committed".to_owned(), headline),
                ranges.join(",")
            )
        })
        .collect();
    let mut reply = format!("{name}:{}-{}\n", first.lines.start(), last.lines.end());
    push_page(
        &mut reply,
        budget::bytes(arguments.max, DEFAULT_TOKENS),
        &rows,
        arguments.skip,
        "commit",
    );
    Ok(reply)
}
