//! Log and blame as text: one line a commit.

use std::cmp::Reverse;
use std::collections::HashMap;

use git::{BlameQuery, LogQuery};
use protocol::tools::GitArguments;
use workspace::text::count;
use workspace::{Error, Request, Result};

use super::scope::GitScope;
use super::wording::{clip, headline, push_page};
use crate::budget::{self, Page};
use crate::listing::line_span;

const DEFAULT_TOKENS: usize = 2000;
const DEFAULT_COMMITS: usize = 20;
/// No line of a log is shorter than this.
const MIN_LINE_BYTES: usize = 30;

pub(super) fn log(request: &Request, arguments: &GitArguments, scope: &GitScope) -> Result<String> {
    let paging = arguments.paging;
    let Page { skip, budget, .. } = Page::new(paging, DEFAULT_TOKENS);
    let wanted = paging
        .limit
        .filter(|&limit| limit > 0)
        .unwrap_or(paging.max.map_or(DEFAULT_COMMITS, |_| usize::MAX));
    let query = LogQuery {
        rev: arguments.rev.clone(),
        path: scope.path.clone(),
        glob: scope.glob().cloned(),
        lines: scope.lines(request, arguments.rev.as_deref())?,
        find: arguments.find.clone(),
        skip,
        limit: wanted.clamp(1, budget / MIN_LINE_BYTES),
    };
    let log = request.git_log(&query)?;
    if log.commits.is_empty() {
        if query.glob.is_none() {
            request.check_in_history(&query)?;
        }
        return Ok(match (&query.find, query.skip) {
            (_, skip @ 1..) => format!("no commits after the first {skip}"),
            (Some(text), _) => format!(
                "no commit adds or removes {text:?}{} (exact text; merges and denied files are not searched)",
                scope.suffix(request)
            ),
            (None, _) if query.lines.is_some() => "no commits change those lines".to_owned(),
            (None, _) => format!("no commits{}", scope.suffix(request)),
        });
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
            "{} shown; skip={} gives older ones",
            count(shown, "commit"),
            skip + shown
        );
    }
    Ok(reply)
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
    let hunks = request.git_blame(path, &query)?;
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
    Ok(reply)
}
