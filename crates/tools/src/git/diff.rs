//! Diffs within a budget. One line stands in for the four of git's file header.

use git::{Diff, DiffQuery, FileDiff, Lines, Withheld};

use super::hunks;
use super::place::{self, Place};
use super::{Arguments, filter_notice, headline, push_page, short};
use crate::{Call, Result, budget, code, text};

const DEFAULT_TOKENS: usize = 6000;
/// Naming the symbols in a file's hunks costs a parse. Later files keep git's headers.
const LABELLED_FILES: usize = 30;

/// The endings of files that a program writes, and nobody reviews.
const MACHINE_MADE: [&str; 16] = [
    ".lock",
    ".lockb",
    "-lock.json",
    "-lock.yaml",
    ".lock.json",
    "shrinkwrap.json",
    "go.sum",
    "Package.resolved",
    ".min.js",
    ".min.css",
    ".map",
    ".snap",
    ".pb.go",
    "_pb2.py",
    ".g.dart",
    ".generated.cs",
];

pub(super) fn tool(call: &Call, arguments: &Arguments, place: &Place) -> Result<String> {
    let query = DiffQuery {
        rev: arguments.rev.clone(),
        path: place.path.clone(),
        staged: arguments.staged,
    };
    let diff = call.git.diff(&query, call.cancel)?;
    let range = arguments
        .rev
        .as_deref()
        .filter(|rev| rev.contains("..") || rev.ends_with("^!"));
    render(call, arguments, place, range, &diff, String::new())
}

pub(super) fn show(call: &Call, arguments: &Arguments, place: &Place) -> Result<String> {
    let rev = arguments.rev.as_deref().unwrap_or("HEAD");
    let (commit, diff) = call.git.show(rev, place.path.as_ref(), call.cancel)?;
    let mut reply = headline(&commit) + "\n";
    if commit.parents.len() > 1 {
        let parents: Vec<_> = commit.parents.iter().map(|id| short(id)).collect();
        reply += &format!(
            "merge of {}; compared with the first\n",
            parents.join(" and ")
        );
    }
    if !commit.body.is_empty() && arguments.skip == 0 {
        let body = &commit.body[..commit
            .body
            .floor_char_boundary(budget::bytes(arguments.max, DEFAULT_TOKENS) / 2)];
        reply += &format!("\n{body}\n");
        if body.len() < commit.body.len() {
            reply += &format!(
                "[{} of the message's {} bytes shown; raise max]\n",
                body.len(),
                commit.body.len()
            );
        }
        reply.push('\n');
    }
    render(call, arguments, place, Some(&commit.id), &diff, reply)
}

struct Shown<'a> {
    file: &'a FileDiff,
    /// The letter and the path.
    title: String,
    /// What follows the title: counts, a change of mode, or why there is no patch.
    facts: String,
    hunks: String,
}

impl<'a> Shown<'a> {
    fn new(call: &Call, file: &'a FileDiff, lines: Option<&Lines>) -> Self {
        let from = file
            .from
            .as_ref()
            .map_or_else(String::new, |from| format!("{} -> ", call.show(from)));
        let patch = vfs::text::decode(file.patch.as_deref().unwrap_or_default()).text;
        let field = |name: &str| {
            patch
                .lines()
                .take(3)
                .find_map(|line| line.strip_prefix(name))
        };
        let mut facts = match file.patch {
            Err(Withheld::Denied) => " (on the deny list)".to_owned(),
            Err(Withheld::TooLarge) => " (too large to compare)".to_owned(),
            _ if file.binary => " (binary)".to_owned(),
            _ => counts(file.added, file.removed),
        };
        if let Some((old, new)) = field("old mode ").zip(field("new mode ")) {
            facts += &format!(" (mode {old} -> {new})");
        }
        let (mut hunks, mut wanted, mut passed_over) = (String::new(), false, 0);
        for line in patch.split_inclusive('\n') {
            if line.starts_with("@@ ") {
                wanted = lines.is_none_or(|lines| touches(line, lines));
                passed_over += usize::from(!wanted);
            }
            wanted &= !line.starts_with("diff ");
            hunks.extend(wanted.then_some(line));
        }
        if let Some(lines) = lines.filter(|_| passed_over > 0) {
            facts += &format!(
                " ({} outside lines {}-{} left out)",
                text::count(passed_over, "hunk"),
                lines.start(),
                lines.end()
            );
        }
        Self {
            file,
            title: format!("{} {from}{}", file.status, call.show(&file.path)),
            facts,
            hunks,
        }
    }

    fn labelled(&self, call: &Call, newer: Option<&str>) -> Option<String> {
        let bytes = place::content(call, &self.file.path, newer).ok()?;
        let text = vfs::text::decode(&bytes).text;
        hunks::label(
            &self.hunks,
            &text,
            &*code::outline(call, &self.file.path, &text).ok()?,
        )
    }

    fn heading(&self) -> String {
        format!("{}{}", self.title, self.facts)
    }

    /// Lower comes first: source, then deletions, then lock and generated files.
    fn rank(&self, call: &Call) -> u8 {
        let name = self.file.path.as_bytes();
        let says_generated = || {
            let content = call
                .vfs
                .resolve_path(self.file.path.as_path())
                .and_then(|location| call.vfs.read(&location));
            content.is_ok_and(|content| {
                syntax::is_generated(&String::from_utf8_lossy(
                    &content.bytes[..content.bytes.len().min(8192)],
                ))
            })
        };
        if MACHINE_MADE
            .iter()
            .any(|ending| name.ends_with(ending.as_bytes()))
            || says_generated()
        {
            2
        } else {
            u8::from(self.file.status == 'D')
        }
    }
}

fn counts(added: usize, removed: usize) -> String {
    [('+', added), ('-', removed)]
        .iter()
        .filter(|(_, count)| *count > 0)
        .map(|(sign, count)| format!(" {sign}{count}"))
        .collect()
}

/// Whether the hunk with this `@@` line overlaps `lines` of the new version.
fn touches(header: &str, lines: &Lines) -> bool {
    let covered = hunks::new_lines(header);
    covered.start <= *lines.end() as usize && covered.end > *lines.start() as usize
}

/// `newer` is the diff's new side; without it, that is the worktree or the index.
fn render(
    call: &Call,
    arguments: &Arguments,
    place: &Place,
    newer: Option<&str>,
    diff: &Diff,
    mut reply: String,
) -> Result<String> {
    let room = budget::bytes(arguments.max, DEFAULT_TOKENS);
    let lines = place.lines(call, newer)?;
    let mut files: Vec<_> = diff
        .files
        .iter()
        .filter(|file| place.covers(&file.path, file.from.as_ref()))
        .map(|file| Shown::new(call, file, lines.as_ref()))
        .collect();
    let is_single = files.len() == 1;
    let may_be_shown = files
        .iter_mut()
        .filter(|shown| !shown.hunks.is_empty() && (is_single || shown.hunks.len() <= room));
    for shown in may_be_shown
        .filter(|shown| matches!(shown.file.status, 'M' | 'R'))
        .take(LABELLED_FILES)
    {
        if let Some(labelled) = shown.labelled(call, newer) {
            shown.hunks = labelled;
        }
    }
    let size: usize = files
        .iter()
        .map(|shown| shown.title.len() + shown.facts.len() + 1 + shown.hunks.len())
        .sum();
    let is_whole = files
        .iter()
        .all(|shown| shown.file.patch != Err(Withheld::NoRoom));
    match &files[..] {
        [] => {
            place.check_exists(call)?;
            reply += &format!(
                "no {}changes{}\n",
                if arguments.staged { "staged " } else { "" },
                place.suffix(call)
            );
        }
        _ if reply.len() + size <= room && arguments.skip == 0 && is_whole => {
            reply.extend(
                files
                    .iter()
                    .map(|shown| format!("{}\n{}", shown.heading(), shown.hunks)),
            );
        }
        [only] => {
            reply += &(only.heading() + "\n");
            push_page(
                &mut reply,
                room,
                &only.hunks.split_terminator('\n').collect::<Vec<_>>(),
                arguments.skip,
                "patch line",
            );
        }
        _ => push_overview(call, &files, arguments.skip, room, &mut reply),
    }
    call.meter.compacted(
        files
            .iter()
            .map(|shown| shown.file.patch.as_ref().map_or(0, Vec::len))
            .sum(),
        reply.len(),
    );
    Ok(reply + &filter_notice(&diff.skipped_filters))
}

/// Every file's counts, then the patches that fit.
fn push_overview(call: &Call, files: &[Shown<'_>], skip: usize, room: usize, reply: &mut String) {
    let (added, removed) = files.iter().fold((0, 0), |(added, removed), shown| {
        (added + shown.file.added, removed + shown.file.removed)
    });
    *reply += &format!(
        "{}{}\n",
        text::count(files.len(), "file"),
        counts(added, removed)
    );
    push_page(
        reply,
        room,
        &files.iter().map(Shown::heading).collect::<Vec<_>>(),
        skip,
        "file",
    );

    let size = |shown: &Shown<'_>| shown.title.len() + shown.hunks.len() + 2;
    let mut candidates: Vec<_> = files
        .iter()
        .skip(skip)
        .filter(|shown| !shown.hunks.is_empty() && reply.len() + size(shown) <= room)
        .collect();
    candidates.sort_by_cached_key(|shown| shown.rank(call));
    let mut taken = 0;
    for shown in candidates {
        if reply.len() + size(shown) <= room {
            *reply += &format!(
                "{}{}\n{}",
                if taken == 0 { "\n" } else { "" },
                shown.title,
                shown.hunks
            );
            taken += 1;
        }
    }
    let patches = files
        .iter()
        .filter(|shown| !shown.hunks.is_empty() || shown.file.patch == Err(Withheld::NoRoom))
        .count();
    if taken < patches {
        *reply += &format!(
            "{taken} of {patches} patches shown; give a file or folder as path for the others\n"
        );
    }
}
