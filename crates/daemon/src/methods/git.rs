//! The `git` methods.

use git::{BlameQuery, DiffQuery, LogQuery, Withheld};
use protocol::frame::{MAX_PAYLOAD_BYTES, escaped_length, fitting_prefix};
use protocol::methods::git::{
    BlameHunk, BlameParams, BlameReply, Commit, DiffFile, DiffParams, DiffReply, GitBlame, GitDiff,
    GitLog, GitShow, GitStatus, LogParams, LogReply, ShowParams, ShowReply, StatusEntry,
    StatusFolder, StatusParams, StatusReply,
};
use tools::git::status::{self, Row};
use tools::text::LineRange;
use tools::{Error, Kind, Result};
use vfs::RelPath;

use super::{listed_length, page};
use crate::dispatch::{Context, Methods};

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

fn resolve(context: &Context, path: &str) -> Result<RelPath> {
    Ok(tools::git::repository_path(
        context,
        context.vfs.resolve(path)?,
    ))
}

fn scope(context: &Context, path: Option<String>) -> Result<Option<RelPath>> {
    path.map(|path| resolve(context, &path)).transpose()
}

fn lines(start: Option<u32>, end: Option<u32>) -> Result<Option<git::Lines>> {
    let range = LineRange::new(start.unwrap_or(1) as usize, end.map(|end| end as usize))?;
    Ok(start.or(end).map(|_| tools::git::lines(range)))
}

fn status(context: &Context, params: StatusParams) -> Result<StatusReply> {
    let path = scope(context, params.path)?;
    let status = context.git.status(path.as_ref(), context.cancel)?;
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
                path: entry.path.to_string(),
                xy: entry.code(),
                from: entry.from.as_ref().map(RelPath::to_string),
            }),
            Row::Folder(path, inside) => folders.push(StatusFolder {
                path: path.to_string(),
                xy: inside[0].code(),
                count: inside.len(),
            }),
        }
    }
    let (entries, truncated) = page(entries, None, usize::MAX, listed_length);
    let distance = status
        .upstream
        .as_ref()
        .and_then(|upstream| upstream.distance);
    Ok(StatusReply {
        branch: status.branch,
        head: status.head,
        upstream: status.upstream.map(|upstream| upstream.name),
        ahead: distance.map(|(ahead, _)| ahead),
        behind: distance.map(|(_, behind)| behind),
        operation: status.operation,
        entries,
        folders,
        total: status.entries.len(),
        truncated,
        skipped_filters: status.skipped_filters,
    })
}

fn diff(context: &Context, params: DiffParams) -> Result<DiffReply> {
    let query = DiffQuery {
        rev: params.rev,
        path: scope(context, params.path)?,
        staged: params.staged,
    };
    Ok(diff_reply(
        context.git.diff(&query, context.cancel)?,
        MAX_PAYLOAD_BYTES,
    ))
}

/// The list of files comes first. A patch is whole or left out, so that what is there applies.
fn diff_reply(diff: git::Diff, mut room: usize) -> DiffReply {
    let mut files = Vec::new();
    for file in &diff.files {
        let listed = DiffFile {
            path: file.path.to_string(),
            from: file.from.as_ref().map(RelPath::to_string),
            status: file.status.to_string(),
            added: file.added,
            removed: file.removed,
            binary: file.binary,
            recoded: file
                .patch
                .as_ref()
                .is_ok_and(|patch| str::from_utf8(patch).is_err()),
            omitted: Some(
                if file.patch == Err(Withheld::Denied) {
                    "denied"
                } else {
                    "too_large"
                }
                .to_owned(),
            ),
        };
        let Some(rest) = room.checked_sub(listed_length(&listed)) else {
            break;
        };
        room = rest;
        files.push(listed);
    }
    let (mut patch, mut truncated) = (String::new(), files.len() < diff.files.len());
    for (listed, file) in files.iter_mut().zip(&diff.files) {
        let text = file
            .patch
            .as_ref()
            .ok()
            .map(|patch| vfs::text::decode(patch).text);
        match text.and_then(|text| Some((room.checked_sub(escaped_length(&text))?, text))) {
            Some((rest, text)) => {
                patch += &text;
                (room, listed.omitted) = (rest, None);
            }
            None => truncated |= file.patch != Err(Withheld::Denied),
        }
    }
    DiffReply {
        patch,
        files,
        truncated,
        skipped_filters: diff.skipped_filters,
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

fn log(context: &Context, params: LogParams) -> Result<LogReply> {
    let query = LogQuery {
        rev: params.rev,
        path: scope(context, params.path)?,
        glob: None,
        lines: lines(params.start_line, params.end_line)?,
        find: params.find,
        skip: params.skip.unwrap_or(0),
        limit: params.limit.unwrap_or(DEFAULT_LOG_LIMIT),
    };
    if query.lines.is_some() && query.path.is_none() {
        return Err(Error::new(
            Kind::BadParams,
            "start_line and end_line need a path",
        ));
    }
    let log = context.git.log(&query, context.cancel)?;
    let (commits, cut) = page(
        log.commits.iter().map(commit_reply),
        None,
        usize::MAX,
        listed_length,
    );
    Ok(LogReply {
        commits,
        truncated: cut || log.more,
    })
}

fn show(context: &Context, params: ShowParams) -> Result<ShowReply> {
    let (commit, diff) = context.git.show(
        &params.rev,
        scope(context, params.path)?.as_ref(),
        context.cancel,
    )?;
    let body = fitting_prefix(&commit.body, MAX_BODY_BYTES);
    let mut diff = diff_reply(diff, MAX_PAYLOAD_BYTES - escaped_length(body));
    diff.truncated |= body.len() < commit.body.len();
    Ok(ShowReply {
        commit: commit_reply(&commit),
        body: body.to_owned(),
        parents: commit.parents,
        diff,
    })
}

fn blame(context: &Context, params: BlameParams) -> Result<BlameReply> {
    let query = BlameQuery {
        rev: params.rev,
        lines: lines(params.start_line, params.end_line)?,
    };
    let hunks = context
        .git
        .blame(&resolve(context, &params.path)?, &query, context.cancel)?;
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
    let (hunks, truncated) = page(hunks, None, usize::MAX, listed_length);
    Ok(BlameReply { hunks, truncated })
}
