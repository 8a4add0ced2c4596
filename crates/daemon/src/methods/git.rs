//! The `git` methods.

use git::{BlameQuery, DiffQuery, LogFilter, LogQuery, Withheld};
use protocol::frame::{MAX_PAYLOAD_BYTES, escaped_length, fitting_prefix};
use protocol::methods::git::{
    BlameHunk, BlameParams, BlameReply, Commit, DiffFile, DiffParams, DiffReply, GitBlame, GitDiff,
    GitLog, GitShow, GitStatus, LogParams, LogReply, ShowParams, ShowReply, StatusEntry,
    StatusFolder, StatusParams, StatusReply,
};
use protocol::{OmissionReason, Target};
use tools::git::status::{self, Row};
use vfs::RelPath;
use workspace::text::LineRange;
use workspace::{Error, Request, Result};

use super::paging::{fitting, listed_length};
use crate::dispatch::Methods;

const DEFAULT_LOG_LIMIT: usize = 20;
/// A commit's message may take this much of a frame.
const MAX_BODY_BYTES: usize = 1 << 20;

pub(super) fn register(methods: &mut Methods) {
    methods
        .add::<GitStatus>(status)
        .add::<GitDiff>(diff)
        .add::<GitLog>(log)
        .add::<GitShow>(show)
        .add::<GitBlame>(blame);
}

fn resolve(request: &Request, path: &str) -> Result<RelPath> {
    Ok(request.repository_path(request.resolve(path)?))
}

fn scope(request: &Request, path: Option<Target>) -> Result<Option<RelPath>> {
    path.map(|path| resolve(request, &path)).transpose()
}

fn lines(start: Option<u32>, end: Option<u32>) -> Result<Option<git::Lines>> {
    let range = LineRange::new(start.unwrap_or(1) as usize, end.map(|end| end as usize))?;
    Ok(start.or(end).map(|_| range.for_git()))
}

fn status(request: &Request, params: StatusParams) -> Result<StatusReply> {
    let path = scope(request, params.path)?;
    let status = request.git_status(path.as_ref())?;
    let rows = if params.compact {
        status::compact(
            &status.entries,
            &path.unwrap_or_default(),
            status::DEFAULT_ROWS,
        )
    } else {
        status.entries.iter().map(Row::File).collect()
    };
    let (mut entries, mut folders) = (Vec::new(), Vec::new());
    for row in rows {
        match row {
            Row::File(entry) => entries.push(StatusEntry {
                path: request.show(&entry.path),
                xy: entry.code(),
                from: entry.from.as_ref().map(|it| request.show(it)),
            }),
            Row::Folder(path, inside) => folders.push(StatusFolder {
                path: request.show(&path),
                xy: inside[0].code(),
                count: inside.len(),
            }),
        }
    }
    let (entries, truncated) = fitting(entries);
    let ahead_behind = status
        .upstream
        .as_ref()
        .and_then(|upstream| upstream.ahead_behind);
    Ok(StatusReply {
        branch: status.branch,
        head: status.head,
        upstream: status.upstream.map(|upstream| upstream.name),
        ahead: ahead_behind.map(|(ahead, _)| ahead),
        behind: ahead_behind.map(|(_, behind)| behind),
        operation: status.operation,
        entries,
        folders,
        total: status.entries.len(),
        truncated,
        skipped_filters: status.skipped_filters,
        omitted: request.git_omissions(&status.skipped),
    })
}

fn diff(request: &Request, params: DiffParams) -> Result<DiffReply> {
    let query = DiffQuery {
        rev: params.rev,
        path: scope(request, params.path)?,
        staged: params.staged,
    };
    Ok(diff_reply(
        request,
        request.git_diff(&query)?,
        MAX_PAYLOAD_BYTES,
    ))
}

/// The list of files comes first. A patch is whole or left out, so that what is there applies.
fn diff_reply(request: &Request, diff: git::Diff, mut remaining: usize) -> DiffReply {
    let mut files = Vec::new();
    for file in &diff.files {
        let listed = DiffFile {
            path: request.show(&file.path),
            from: file.from.as_ref().map(|it| request.show(it)),
            status: file.status.to_string(),
            unmerged: file.unmerged,
            added: file.added,
            removed: file.removed,
            binary: file.binary,
            recoded: file
                .patch
                .as_ref()
                .is_ok_and(|patch| str::from_utf8(patch).is_err()),
            omitted: Some(why_withheld(file).0.to_owned()),
        };
        let Some(rest) = remaining.checked_sub(listed_length(&listed)) else {
            break;
        };
        remaining = rest;
        files.push(listed);
    }
    let (mut patch, mut truncated) = (String::new(), files.len() < diff.files.len());
    let mut omitted = request.git_omissions(&diff.skipped);
    for (listed, file) in files.iter_mut().zip(&diff.files) {
        let text = file
            .patch
            .as_ref()
            .ok()
            .map(|patch| vfs::text::decode(patch).text);
        match text.and_then(|text| Some((remaining.checked_sub(escaped_length(&text))?, text))) {
            Some((rest, text)) => {
                patch += &text;
                (remaining, listed.omitted) = (rest, None);
            }
            None => {
                let (_, reason) = why_withheld(file);
                truncated |= reason == OmissionReason::TooLargeForGit;
                omitted.add(reason, [listed.path.clone()]);
            }
        }
    }
    DiffReply {
        patch,
        files,
        truncated,
        skipped_filters: diff.skipped_filters,
        operation: diff.operation,
        omitted,
    }
}

/// Gives the reason that applies if a reply lacks this file's patch.
fn why_withheld(file: &git::FileDiff) -> (&'static str, OmissionReason) {
    match file.patch {
        Err(Withheld::Denied) => ("denied", OmissionReason::Denied),
        Err(Withheld::Unmerged) => ("unmerged", OmissionReason::Unmerged),
        _ => ("too_large", OmissionReason::TooLargeForGit),
    }
}

fn commit_reply(commit: &git::Commit) -> Commit {
    Commit {
        id: commit.id.clone(),
        author: commit.author.clone(),
        email: commit.email.clone(),
        date: commit.date.to_string(),
        subject: commit.subject.clone(),
    }
}

fn log(request: &Request, params: LogParams) -> Result<LogReply> {
    let query = LogQuery {
        rev: params.rev,
        path: scope(request, params.path)?,
        glob: None,
        lines: lines(params.start_line, params.end_line)?,
        find: params.find,
        filter: LogFilter {
            author: params.author,
            message: params.message,
            ignore_case: params.ignore_case,
            since: params.since,
            until: params.until,
        },
        skip: params.skip.unwrap_or(0),
        limit: params.limit.unwrap_or(DEFAULT_LOG_LIMIT),
    };
    if query.lines.is_some() && query.path.is_none() {
        return Err(Error::bad_params("start_line and end_line need a path"));
    }
    let log = request.git_log(&query)?;
    let (commits, cut) = fitting(log.commits.iter().map(commit_reply));
    Ok(LogReply {
        commits,
        truncated: cut || log.has_more,
        operation: log.operation,
        omitted: request.git_omissions(&log.skipped),
    })
}

fn show(request: &Request, params: ShowParams) -> Result<ShowReply> {
    let (commit, diff) = request.git_show(&params.rev, scope(request, params.path)?.as_ref())?;
    let body = fitting_prefix(&commit.body, MAX_BODY_BYTES);
    let mut diff = diff_reply(request, diff, MAX_PAYLOAD_BYTES - escaped_length(body));
    diff.truncated |= body.len() < commit.body.len();
    Ok(ShowReply {
        commit: commit_reply(&commit),
        body: body.to_owned(),
        parents: commit.parents,
        diff,
    })
}

fn blame(request: &Request, params: BlameParams) -> Result<BlameReply> {
    let query = BlameQuery {
        rev: params.rev,
        lines: lines(params.start_line, params.end_line)?,
    };
    let git::Blame { hunks, skipped } =
        request.git_blame(&resolve(request, &params.path)?, &query)?;
    let digits = hunks
        .iter()
        .find_map(|hunk| hunk.commit.as_ref())
        .map_or(40, |commit| commit.id.len());
    let hunks = hunks
        .iter()
        .map(|git::BlameHunk { lines, commit }| BlameHunk {
            id: commit
                .as_ref()
                .map_or_else(|| "0".repeat(digits), |commit| commit.id.clone()),
            start_line: *lines.start(),
            end_line: *lines.end(),
            author: commit.as_ref().map(|commit| commit.author.clone()),
            date: commit.as_ref().map(|commit| commit.date.to_string()),
            subject: commit.as_ref().map(|commit| commit.subject.clone()),
        });
    let (hunks, truncated) = fitting(hunks);
    Ok(BlameReply {
        hunks,
        truncated,
        omitted: request.git_omissions(&skipped),
    })
}
