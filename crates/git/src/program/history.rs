//! Reads `git log` and `git blame`.

use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::Arc;

use bstr::ByteSlice;

use super::Program;
use super::run::Call;
use crate::backend::Walk;
use crate::{BlameHunk, Commit, Date, Error, Lines, Result, paths};

/// Two NULs start a commit. A NUL and a dash part its fields, so an empty one never looks like that.
const FORMAT: &str = "--format=%x00%x00%H%x00-%P%x00-%aN%x00-%aE%x00-%ad%x00-%s%x00-%b%x00-";

pub fn log(program: &Program<'_>, walk: &Walk) -> Result<Vec<Commit>> {
    let follow = walk.follow.then_some("--follow");
    let Some(text) = &walk.find else {
        let output = program
            .start_log(walk, walk.count)
            .args(["--no-patch"])
            .args(follow)
            .paths_of(walk)
            .run()?;
        return Ok(records(&output).map(|(commit, _)| commit).collect());
    };
    // A commit must not count for a match in a denied file, so more may have to be asked for.
    let mut count = walk.count;
    loop {
        let call = program
            .start_log(walk, count)
            .args(["--name-status".to_owned(), format!("-S{text}")]);
        let output = call.args(follow).paths_of(walk).run()?;
        let is_readable = |line: &[u8]| {
            let mut names = line.split_str("\t").skip(1).map(paths::unquote);
            line.contains(&b'\t') && names.all(|name| !program.caller.denies(program.layout, &name))
        };
        let readable = records(&output).filter(|(_, files)| files.lines().any(is_readable));
        let commits: Vec<_> = readable
            .map(|(commit, _)| commit)
            .take(walk.count)
            .collect();
        if commits.len() == walk.count || records(&output).count() < count {
            return Ok(commits);
        }
        count = count.saturating_mul(4);
    }
}

/// Each commit, with what git printed after it.
fn records(output: &[u8]) -> impl Iterator<Item = (Commit, &[u8])> {
    output.split_str("\0\0").filter_map(|record| {
        let fields: Vec<_> = record.split_str("\0-").collect();
        let [id, parents, author, email, date, subject, body, rest] = fields[..] else {
            return None;
        };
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
        Some((commit, rest))
    })
}

impl<'a> Program<'a> {
    fn start_log(&'a self, walk: &Walk, count: usize) -> Call<'a> {
        self.git([
            "log",
            FORMAT,
            "--date=raw",
            "--no-color",
            "--no-textconv",
            "--no-ext-diff",
            "--no-notes",
            "--no-relative",
        ])
        .args([format!("--max-count={}", count.min(i32::MAX as usize))])
        .args(&walk.tips)
        .args(walk.hidden.iter().map(|id| format!("^{id}")))
    }

    /// `git log -L`.
    pub fn log_lines(&'a self, walk: &Walk, lines: &Lines) -> Result<Vec<Commit>> {
        let mut range = OsString::from(format!("-L{},{}:", lines.start(), lines.end()));
        range.push(paths::os(&walk.path));
        let output = self
            .start_log(walk, walk.count)
            .args(["--no-patch".into(), range])
            .run()?;
        Ok(records(&output).map(|(commit, _)| commit).collect())
    }

    /// Without a commit, of the worktree's file. The hunks are sorted.
    pub fn blame(
        &self,
        commit: Option<&str>,
        path: &[u8],
        lines: &Lines,
    ) -> Result<Vec<BlameHunk>> {
        let range = format!("-L{},{}", lines.start(), lines.end());
        let mut call = self
            .git([
                "blame",
                "--incremental",
                "--no-textconv",
                "--encoding=UTF-8",
                &range,
            ])
            .args(commit);
        if commit.is_none() {
            call = call.filters(&self.filters(false)?);
        }
        match call.path(path).run() {
            Err(Error::Program { message, .. }) if message.contains("no such path") => {
                Err(Error::NotFound(format!(
                    "{} is not tracked, so it has no history",
                    self.caller.name(self.layout, path)
                )))
            }
            output => Ok(parse_blame(&output?.to_str_lossy())),
        }
    }
}

/// A hunk is a line of numbers, facts about a commit not seen before, and a `filename` line.
fn parse_blame(output: &str) -> Vec<BlameHunk> {
    let mut commits: HashMap<&str, Arc<Commit>> = HashMap::new();
    let mut hunks = Vec::new();
    let mut rows = output.split('\n');
    while let Some(header) = rows.next() {
        let [id, _, start, count] = header.split(' ').collect::<Vec<_>>()[..] else {
            continue;
        };
        let facts: HashMap<_, _> = rows
            .by_ref()
            .take_while(|row| !row.starts_with("filename "))
            .filter_map(|row| row.split_once(' '))
            .collect();
        let fact = |key| facts.get(key).copied().unwrap_or_default();
        let commit = commits.entry(id).or_insert_with(|| {
            Arc::new(Commit {
                id: id.to_owned(),
                author: fact("author").to_owned(),
                email: fact("author-mail").trim_matches(['<', '>']).to_owned(),
                date: Date::parse(&["author-time", "author-tz"].map(fact).join(" ")),
                subject: fact("summary").trim_end().to_owned(),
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
