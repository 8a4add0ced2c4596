//! The `git` tool, and the git engine's place in the workspace.

mod diff;
mod history;
mod hunks;
mod place;
pub mod status;
mod unknown;

use std::ops::Deref;

use git::{Backend, Git};
use serde::Deserialize;
use serde_json::{Value, json};

pub use place::{lines, repository_path};
use unknown::check_logged;

use crate::{Call, Error, Kind, Project, Result, Service};

/// Enough digits that an id is unique in the largest repositories.
const SHORT_ID: usize = 10;

pub struct Engine(Git);

impl Engine {
    pub(crate) fn open(project: &Project) -> Self {
        Self(Git::new(project.vfs.clone(), project.watch))
    }
}

impl Deref for Engine {
    type Target = Git;

    fn deref(&self) -> &Git {
        &self.0
    }
}

impl Service for Engine {
    fn status(&self) -> Option<(&'static str, Value)> {
        let report = match self.backend() {
            Ok(Backend::Libgit2) => json!({"backend": "libgit2"}),
            Ok(Backend::Program(reason)) => json!({"backend": "git", "reason": reason}),
            Err(error) => json!({"backend": "none", "reason": error.to_string()}),
        };
        Some(("git", report))
    }
}

impl From<git::Error> for Error {
    fn from(error: git::Error) -> Self {
        use git::Error as E;
        let kind = match &error {
            E::NotARepository(_) => Kind::NotARepository,
            E::UnknownRevision { .. } | E::NotFound(_) => Kind::NotFound,
            E::Io { source, .. } if source.kind() == std::io::ErrorKind::NotFound => Kind::NotFound,
            E::BadRequest(_) => Kind::BadParams,
            E::Denied(_) => Kind::Denied,
            E::OutsideRoot(_) => Kind::OutsideRoot,
            E::TooLarge { .. } => Kind::TooLarge,
            E::Cancelled => Kind::Cancelled,
            E::NoProgram => Kind::Unavailable,
            E::Program { .. } | E::Corrupt(_) | E::Io { .. } => Kind::Io,
        };
        Self::new(kind, error)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Op {
    Status,
    Diff,
    Log,
    Show,
    Blame,
}

#[derive(Deserialize)]
pub(crate) struct Arguments {
    op: Op,
    rev: Option<String>,
    path: Option<String>,
    find: Option<String>,
    max: Option<usize>,
    #[serde(default)]
    skip: usize,
    limit: Option<usize>,
    #[serde(default)]
    staged: bool,
}

pub(crate) fn tool(call: &Call, mut arguments: Arguments) -> Result<String> {
    // Some models send every parameter, with "" for those that they do not mean.
    for text in [&mut arguments.rev, &mut arguments.path, &mut arguments.find] {
        text.take_if(|text| text.is_empty());
    }
    let op = arguments.op;
    arguments.staged |= arguments
        .rev
        .take_if(|rev| op == Op::Diff && matches!(rev.as_str(), "staged" | "--staged" | "--cached"))
        .is_some();
    let place = place::Place::parse(call, &mut arguments)?;
    for (given, fits, message) in [
        (
            matches!(place.part, Some(crate::target::Part::Symbol(_))),
            !arguments.staged,
            "a staged diff takes no symbol, since the worktree may number its lines differently; give the file",
        ),
        (
            arguments.find.is_some(),
            op == Op::Log,
            "`find` goes with op=log",
        ),
        (
            arguments.staged,
            op == Op::Diff,
            "`staged` goes with op=diff",
        ),
        (
            arguments.rev.as_ref().is_some_and(|rev| rev != "HEAD"),
            op != Op::Status,
            "status takes no `rev`; op=diff compares with one",
        ),
        (
            place.part.is_some(),
            op != Op::Status,
            "status takes a file or a folder, without lines or a symbol",
        ),
    ] {
        if given && !fits {
            return Err(Error::new(Kind::BadParams, message));
        }
    }
    let nested = match &place.path {
        Some(path) => call.git.nested_at(path, call.cancel)?,
        None => None,
    };
    // Its branch and its commits are not the project's.
    let whose = nested.map_or_else(String::new, |folder| {
        format!("in the repository at {}: ", call.show(&folder))
    });
    let text = match op {
        Op::Status => status::tool(call, &arguments, &place),
        Op::Diff => diff::tool(call, &arguments, &place),
        Op::Show => diff::show(call, &arguments, &place),
        Op::Log => history::log(call, &arguments, &place),
        Op::Blame => history::blame(call, &arguments, &place),
    };
    let text = text.map_err(|error| Error::new(error.kind, whose.clone() + &error.message))?;
    let skips_submodules =
        place.glob().is_some() && whose.is_empty() && call.root().join(".gitmodules").is_file();
    let note = if skips_submodules {
        "\nsubmodules are left out; start the glob with one's folder"
    } else {
        ""
    };
    Ok(whose + text.strip_suffix('\n').unwrap_or(&text) + note)
}

fn short(id: &str) -> &str {
    id.get(..SHORT_ID).unwrap_or(id)
}

/// `id day author: subject`
fn headline(commit: &git::Commit) -> String {
    format!(
        "{} {} {}: {}",
        short(&commit.id),
        commit.date.day(),
        commit.author,
        commit.subject
    )
}

/// Appends the rows after `skip` that fit, and a notice if that is not all of them.
fn push_page(text: &mut String, room: usize, rows: &[impl AsRef<str>], skip: usize, noun: &str) {
    let shown = crate::budget::push_lines(
        text,
        room,
        rows.iter()
            .skip(skip)
            .map(|row| clip(row.as_ref(), room / 2)),
    );
    if shown < rows.len() {
        let next = skip + shown;
        let remedy = if next < rows.len() {
            format!("; skip={next} gives more")
        } else {
            String::new()
        };
        *text += &format!(
            "{shown} of {} shown{remedy}\n",
            crate::text::count(rows.len(), noun)
        );
    }
}

/// Cuts a line that would crowd out all others.
fn clip(line: &str, room: usize) -> String {
    let kept = &line[..line.floor_char_boundary(room.max(200))];
    if kept.len() == line.len() {
        line.to_owned()
    } else {
        format!("{kept}… [{} more bytes]", line.len() - kept.len())
    }
}

fn filter_notice(skipped: &[String]) -> String {
    if skipped.is_empty() {
        return String::new();
    }
    let names = skipped.join(", ");
    format!(
        "This repository's own filters ({names}) did not run, so their files may look changed. The user can allow them with `mcp-cli trust`\n"
    )
}
