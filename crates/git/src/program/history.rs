//! Parses the output of `git log` and `git blame`.

use std::collections::HashMap;
use std::sync::Arc;

use bstr::ByteSlice;

use super::filters::Filters;
use super::run::git;
use crate::backend::{Caller, Walk};
use crate::error::{Error, Result};
use crate::model::{BlameHunk, Commit, Date, Lines};
use crate::paths;

/// Two NULs start a commit. A NUL and a dash separate its fields, so that an empty field never
/// looks like a start.
const LOG: &str = "log --format=%x00%x00%H%x00-%P%x00-%aN%x00-%aE%x00-%ad%x00-%s%x00-%b%x00- \
    --date=raw --no-color --no-textconv --no-ext-diff --no-notes --no-relative";
const BLAME: &str = "blame --incremental --no-textconv --encoding=UTF-8";

pub fn log(caller: &Caller<'_>, walk: &Walk) -> Result<Vec<Commit>> {
    // A match in a denied file must not count, so a search may have to ask for more commits.
    let shows_readable_file = |line: &[u8]| {
        let mut names = line.split_str("\t").skip(1).map(paths::unquote);
        line.contains(&b'\t') && names.all(|name| !caller.denies(&name))
    };
    let mut count = walk.count;
    loop {
        let output = run_log(caller, walk, count)?;
        let mut records: Vec<_> = output.split_str("\0\0").filter_map(parse_commit).collect();
        let is_exhausted = records.len() < count;
        records.retain(|(_, files)| walk.find.is_none() || files.lines().any(shows_readable_file));
        if is_exhausted || records.len() >= walk.count {
            records.truncate(walk.count);
            return Ok(records.into_iter().map(|(commit, _)| commit).collect());
        }
        count = count.saturating_mul(4);
    }
}

fn run_log(caller: &Caller<'_>, walk: &Walk, count: usize) -> Result<Vec<u8>> {
    let command = git(caller, LOG)
        .args([format!("--max-count={}", count.min(i32::MAX as usize))])
        .args(&walk.tips)
        .args(walk.hidden.iter().map(|id| format!("^{id}")))
        .args(walk.follow.then_some("--follow"));
    let command = match &walk.find {
        Some(text) => command.args(["--name-status", &format!("-S{text}")]),
        None => command.args(["--no-patch"]),
    };
    match (&walk.lines, &walk.glob) {
        (Some(lines), _) => {
            let range = [range_option(lines).as_bytes(), b":", &walk.path].concat();
            command.args([paths::os(&range)]).run()
        }
        (None, Some(glob)) => command.pathspecs(&glob.pathspecs(&walk.path)).run(),
        (None, None) => command.path(&walk.path).run(),
    }
}

fn range_option(lines: &Lines) -> String {
    format!("-L{},{}", lines.start(), lines.end())
}

/// Returns a commit, and the list of files that git printed after it.
fn parse_commit(record: &[u8]) -> Option<(Commit, &[u8])> {
    let fields: Vec<_> = record.split_str("\0-").collect();
    let [id, parents, author, email, date, subject, body, files] = fields.try_into().ok()?;
    let text = |bytes: &[u8]| bytes.to_str_lossy().into_owned();
    let commit = Commit {
        id: text(id),
        parents: parents.fields().map(text).collect(),
        author: text(author),
        email: text(email),
        date: Date::parse(&text(date)),
        subject: text(subject),
        body: text(body).replace("\r\n", "\n").trim_end().to_owned(),
    };
    Some((commit, files))
}

pub fn blame(
    caller: &Caller<'_>,
    commit: Option<&str>,
    path: &[u8],
    lines: &Lines,
) -> Result<Vec<BlameHunk>> {
    let command = git(caller, BLAME).args([range_option(lines)]);
    let command = match commit {
        Some(commit) => command.args([commit]),
        None => command.config(&Filters::read(caller, false)?.overrides),
    };
    match command.path(path).run() {
        Err(Error::Program { message, .. }) if message.contains("no such path") => {
            let message = format!(
                "{} is not tracked, so it has no history",
                caller.rel_path(path)
            );
            Err(Error::NotFound(message))
        }
        output => Ok(parse_blame(&output?.to_str_lossy())),
    }
}

/// Parses and sorts hunks. Each has a line of numbers, the fields of its commit if that is new,
/// and a `filename` line.
fn parse_blame(output: &str) -> Vec<BlameHunk> {
    let mut commits: HashMap<&str, Arc<Commit>> = HashMap::new();
    let mut hunks = Vec::new();
    let mut rows = output.split('\n');
    while let Some(header) = rows.next() {
        let [id, _, start, count] = header.split(' ').collect::<Vec<_>>()[..] else {
            continue;
        };
        let fields: HashMap<_, _> = rows
            .by_ref()
            .take_while(|row| !row.starts_with("filename "))
            .filter_map(|row| row.split_once(' '))
            .collect();
        let field = |key| fields.get(key).copied().unwrap_or_default();
        let commit = commits.entry(id).or_insert_with(|| {
            Arc::new(Commit {
                id: id.to_owned(),
                author: field("author").to_owned(),
                email: field("author-mail").trim_matches(['<', '>']).to_owned(),
                date: Date::parse(&["author-time", "author-tz"].map(field).join(" ")),
                subject: field("summary").trim_end().to_owned(),
                ..Commit::default()
            })
        });
        if let (Ok(start), Ok(count)) = (start.parse::<u32>(), count.parse::<u32>()) {
            hunks.push(BlameHunk {
                lines: start..=start + count - 1,
                commit: id.contains(|digit| digit != '0').then(|| commit.clone()),
            });
        }
    }
    hunks.sort_by_key(|hunk| *hunk.lines.start());
    hunks
}
