//! Log and blame as text: one line a commit.

use std::cmp::Reverse;
use std::collections::HashMap;

use git::{BlameQuery, Log, LogFilter, LogQuery};
use protocol::tools::GitArguments;
use workspace::text::count;
use workspace::{Error, Kind, Request, Result};

use super::scope::GitScope;
use super::wording::{clip, headline, push_page, skipped_line};
use crate::budget::{self, Page};
use crate::listing::line_span;
use crate::omissions;

const DEFAULT_TOKENS: usize = 2000;
const DEFAULT_COMMITS: usize = 20;
/// No line of a log is shorter than this.
const MIN_LINE_BYTES: usize = 30;

pub(super) fn filter(arguments: &GitArguments) -> LogFilter {
    LogFilter {
        author: arguments.author.clone(),
        message: arguments.message.clone(),
        ignore_case: arguments.ignore_case,
        since: arguments.since.clone(),
        until: arguments.until.clone(),
    }
}

pub(super) fn log(request: &Request, arguments: &GitArguments, scope: &GitScope) -> Result<String> {
    let paging = arguments.paging;
    let Page { skip, budget, .. } = Page::new(paging, DEFAULT_TOKENS);
    let wanted = paging
        .limit
        .filter(|&limit| limit > 0)
        .unwrap_or(paging.max.map_or(DEFAULT_COMMITS, |_| usize::MAX));
    let mut rev = arguments.rev.clone();
    let lines = match scope.lines(request, rev.as_deref()) {
        // A symbol that is gone from the worktree still has a history.
        Err(error) if error.kind == Kind::NotFound && rev.is_none() => {
            rev = Some("HEAD".to_owned());
            scope.lines(request, rev.as_deref()).map_err(|_| error)?
        }
        lines => lines?,
    };
    let query = LogQuery {
        rev,
        path: scope.path.clone(),
        glob: scope.glob().cloned(),
        lines,
        find: arguments.find.clone(),
        filter: filter(arguments),
        skip,
        limit: wanted.clamp(1, budget / MIN_LINE_BYTES),
    };
    let log = request.git_log(&query)?;
    let in_progress = log
        .operation
        .as_ref()
        .map_or_else(String::new, |operation| {
            format!("{operation} in progress; this log has only the commits that HEAD has now")
        });
    if log.commits.is_empty() {
        return Ok(no_commits(request, scope, &query, &log)? + "\n" + &in_progress);
    }
    let mut reply = String::new();
    let shown = budget::push_lines(
        &mut reply,
        budget,
        log.commits
            .iter()
            .map(|commit| clip(&headline(commit), budget / 2)),
    );
    if log.has_more || shown < log.commits.len() {
        reply += &format!(
            "{} shown; skip={} gives older ones\n",
            count(shown, "commit"),
            skip + shown
        );
    } else {
        reply += &skipped_line(&scope.omitted(request, &log.skipped));
    }
    Ok(reply + &in_progress)
}

fn no_commits(request: &Request, scope: &GitScope, query: &LogQuery, log: &Log) -> Result<String> {
    let omitted = scope.omitted(request, &log.skipped);
    if query.glob.is_none() {
        request.check_in_history(query).map_err(|mut error| {
            error.message += &omissions::suffix(&omitted);
            error
        })?;
    }
    let filter = &log.filter;
    let conditions = [
        filter.author.as_ref().map(|it| format!(" by {it:?}")),
        filter
            .message
            .as_ref()
            .map(|it| format!(" that mention {it:?}")),
        filter.since.map(|date| format!(" since {date}")),
        filter.until.map(|date| format!(" until {date}")),
    ];
    let (which, place) = (
        String::from_iter(conditions.into_iter().flatten()),
        scope.suffix(request),
    );
    let statement = match (&query.find, query.skip) {
        (_, skip @ 1..) => format!("no commits after the first {skip}"),
        (Some(text), _) => format!(
            "no commit{which} adds or removes {text:?}{place} (exact text; merges and denied files are not searched)"
        ),
        (None, _) if query.lines.is_some() => format!("no commits{which} change those lines"),
        (None, _) => format!("no commits{which}{place}"),
    };
    let mut text = omissions::claim(&statement, &omitted);
    if filter.has_pattern() && !filter.ignore_case && query.skip == 0 {
        let mut any_case = LogQuery {
            limit: 0,
            ..query.clone()
        };
        any_case.filter.ignore_case = true;
        if request.git_log(&any_case)?.has_more {
            text += "\nSome match with ignore_case";
        }
    }
    Ok(text)
}

pub(super) fn blame(
    request: &Request,
    arguments: &GitArguments,
    scope: &GitScope,
) -> Result<String> {
    let path = scope
        .path
        .as_ref()
        .ok_or_else(|| Error::bad_params("blame needs `path`: a.rs, a.rs:10-40 or a.rs#symbol"))?;
    let query = BlameQuery {
        rev: arguments.rev.clone(),
        lines: scope.lines(request, arguments.rev.as_deref())?,
    };
    let git::Blame { hunks, skipped } = request.git_blame(path, &query)?;
    let name = request.show(path) + &query.rev.map_or_else(String::new, |rev| format!("@{rev}"));
    let Some((first, last)) = hunks.first().zip(hunks.last()) else {
        return Ok(format!("{name} is empty"));
    };

    let mut by_commit = HashMap::new();
    for hunk in &hunks {
        let id = hunk.commit.as_ref().map(|commit| &commit.id);
        let (_, _, ranges) =
            by_commit
                .entry(id)
                .or_insert((&hunk.commit, hunk.lines.start(), Vec::new()));
        ranges.push(line_span(hunk.lines.clone()));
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
        Page::new(arguments.paging, DEFAULT_TOKENS),
        &rows,
        "commit",
    );
    Ok(reply + &skipped_line(&request.git_omissions(&skipped)))
}
