//! Parses the output of `git log` and `git blame`.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bstr::ByteSlice;

use super::filters::Filters;
use super::run::git;
use crate::backend::{Caller, Walk};
use crate::error::{Error, Result};
use crate::model::{BlameHunk, Commit, Date, Lines, LogFilter};
use crate::paths;

/// Two NULs start a commit. A NUL and a dash separate its fields, so that an empty field never
/// looks like a start.
const LOG: &str = "log --format=%x00%x00%H%x00-%P%x00-%aN%x00-%aE%x00-%ad%x00-%s%x00-%b%x00- \
    --date=raw --no-color --no-textconv --no-ext-diff --no-notes --no-relative";
const BLAME: &str = "blame --incremental --no-textconv --encoding=UTF-8";

pub fn log(caller: &Caller<'_>, walk: &Walk) -> Result<Vec<Commit>> {
    if (walk.follow || walk.lines.is_some()) && !walk.filter.is_empty() {
        return filter_afterwards(caller, walk);
    }
    // A match in a denied file must not count, so a search may have to ask for more commits.
    let shows_readable_file = |line: &[u8]| {
        let mut names = line.split_str("\t").skip(1).map(paths::unquote);
        line.contains(&b'\t') && names.all(|name| !caller.denies(&name))
    };
    let mut count = walk.count;
    loop {
        let output = run_log(caller, walk, count).map_err(explain_pattern)?;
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

/// Git loses track of a file at a rename that a filter hides, so the whole log is taken first.
fn filter_afterwards(caller: &Caller<'_>, walk: &Walk) -> Result<Vec<Commit>> {
    let unfiltered = Walk {
        filter: LogFilter::default(),
        count: usize::MAX,
        ..walk.clone()
    };
    let mut commits = log(caller, &unfiltered)?;
    if commits.is_empty() {
        return Ok(commits);
    }
    let ids: String = commits.iter().map(|it| format!("{}\n", it.id)).collect();
    let command = git(
        caller,
        "log --format=%H --no-notes --no-walk=unsorted --stdin",
    );
    let command = command.args(filter_options(&walk.filter)).input(ids.into());
    let passing: HashSet<_> = command
        .lines()
        .map_err(explain_pattern)?
        .into_iter()
        .collect();
    commits.retain(|commit| passing.contains(&commit.id));
    commits.truncate(walk.count);
    Ok(commits)
}

/// A pattern is a basic regular expression, as in git, except that a bare `|` separates
/// alternatives. It also matches as plain text, so that `dependabot[bot]` finds that name.
fn filter_options(filter: &LogFilter<Date>) -> Vec<String> {
    let mut options = vec!["--basic-regexp".to_owned()];
    options.extend(
        filter
            .ignore_case
            .then(|| "--regexp-ignore-case".to_owned()),
    );
    for (option, pattern) in [("author", &filter.author), ("grep", &filter.message)] {
        let Some(pattern) = pattern else { continue };
        let escape = |letter| {
            r"\.*[^$"
                .contains(letter)
                .then_some('\\')
                .into_iter()
                .chain([letter])
        };
        let plain: String = pattern.chars().flat_map(escape).collect();
        let regex = pattern.replace(r"\|", "|").replace('|', r"\|");
        options.extend([regex, plain].map(|it| format!("--{option}={it}")));
    }
    for (option, date) in [("max-age", filter.since), ("min-age", filter.until)] {
        options.extend(date.map(|it| format!("--{option}={}", it.seconds)));
    }
    options
}

fn explain_pattern(error: Error) -> Error {
    let Error::Program { message, .. } = &error else {
        return error;
    };
    let mut starts = ["fatal: command line, ", "fatal: header, "].into_iter();
    match starts.find_map(|start| message.strip_prefix(start)) {
        Some(cause) => Error::BadRequest(format!(
            "bad pattern {cause}; put a backslash before a special character"
        )),
        None => error,
    }
}

fn run_log(caller: &Caller<'_>, walk: &Walk, count: usize) -> Result<Vec<u8>> {
    let command = git(caller, LOG)
        .args([format!("--max-count={}", count.min(i32::MAX as usize))])
        .args(filter_options(&walk.filter))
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
                caller.shown(path)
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
