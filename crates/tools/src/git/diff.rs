//! Diffs within a budget. One line replaces the four of git's file header.

use git::{Diff, DiffQuery, FileDiff, Lines, Withheld};
use protocol::methods::mcp::Style;
use protocol::tools::GitArguments;
use workspace::text::count;
use workspace::{Request, Result};

use super::hunks;
use super::scope::{self, GitScope};
use super::wording::{filter_notice, headline, push_page, short};
use crate::budget::{self, Page};
use crate::styled::Styled;

const DEFAULT_TOKENS: usize = 6000;
/// Naming the symbols in a file's hunks costs a parse. Later files keep git's headers.
const LABELLED_FILES: usize = 30;

/// The endings of files that a program writes, and nobody reviews.
const GENERATED_ENDINGS: [&str; 16] = [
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

pub(super) fn diff(
    request: &Request,
    arguments: &GitArguments,
    scope: &GitScope,
) -> Result<Styled> {
    let query = DiffQuery {
        rev: arguments.rev.clone(),
        path: scope.path.clone(),
        staged: arguments.staged,
    };
    let diff = request.git_diff(&query)?;
    let range = arguments
        .rev
        .as_deref()
        .filter(|rev| rev.contains("..") || rev.ends_with("^!"));
    render(request, arguments, scope, range, &diff, Styled::default())
}

pub(super) fn show(
    request: &Request,
    arguments: &GitArguments,
    scope: &GitScope,
) -> Result<Styled> {
    let rev = arguments.rev.as_deref().unwrap_or("HEAD");
    let (commit, diff) = request.git_show(rev, scope.path.as_ref())?;
    let mut reply = headline(&commit) + "\n";
    if commit.parents.len() > 1 {
        let parents: Vec<_> = commit.parents.iter().map(|id| short(id)).collect();
        reply += &format!(
            "merge of {}; compared with the first\n",
            parents.join(" and ")
        );
    }
    if !commit.body.is_empty() && arguments.paging.skip.unwrap_or(0) == 0 {
        let body = &commit.body[..commit
            .body
            .floor_char_boundary(budget::bytes(arguments.paging.max, DEFAULT_TOKENS) / 2)];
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
    render(
        request,
        arguments,
        scope,
        Some(&commit.id),
        &diff,
        Styled::with_first_line(reply),
    )
}

struct FilePatch<'a> {
    file: &'a FileDiff,
    /// The letter and the path.
    title: String,
    /// What follows the title: counts, a change of mode, or why there is no patch.
    facts: String,
    hunks: String,
}

impl<'a> FilePatch<'a> {
    fn new(request: &Request, file: &'a FileDiff, lines: Option<&Lines>) -> Self {
        let from = file
            .from
            .as_ref()
            .map_or_else(String::new, |from| format!("{} -> ", request.show(from)));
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
                count(passed_over, "hunk"),
                lines.start(),
                lines.end()
            );
        }
        Self {
            file,
            title: format!("{} {from}{}", file.status, request.show(&file.path)),
            facts,
            hunks,
        }
    }

    fn labelled(&self, request: &Request, newer: Option<&str>) -> Option<String> {
        let bytes = scope::content(request, &self.file.path, newer).ok()?;
        let text = vfs::text::decode(&bytes).text;
        hunks::label(
            &self.hunks,
            &text,
            &*request.outline(&self.file.path, &text).ok()?,
        )
    }

    fn heading(&self) -> String {
        format!("{}{}", self.title, self.facts)
    }

    /// A lower rank comes first: source, then deletions, then lock and generated files.
    fn rank(&self, request: &Request) -> u8 {
        let name = self.file.path.as_bytes();
        let says_generated = || {
            let bytes = request.read_listed(&self.file.path).unwrap_or_default();
            syntax::is_generated(&String::from_utf8_lossy(&bytes[..bytes.len().min(8192)]))
        };
        if GENERATED_ENDINGS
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

/// `newer` is the diff's new side. Without it, that side is the worktree or the index.
fn render(
    request: &Request,
    arguments: &GitArguments,
    scope: &GitScope,
    newer: Option<&str>,
    diff: &Diff,
    mut reply: Styled,
) -> Result<Styled> {
    let page = Page::new(arguments.paging, DEFAULT_TOKENS);
    let lines = scope.lines(request, newer)?;
    let in_scope = diff
        .files
        .iter()
        .filter(|file| scope.covers(&file.path, file.from.as_ref()));
    let mut files: Vec<_> = in_scope
        .map(|file| FilePatch::new(request, file, lines.as_ref()))
        .collect();
    let is_single = files.len() == 1;
    let is_worth_labelling = |it: &&mut FilePatch| {
        !it.hunks.is_empty()
            && (is_single || it.hunks.len() <= page.budget)
            && matches!(it.file.status, 'M' | 'R')
    };
    for patch in files
        .iter_mut()
        .filter(is_worth_labelling)
        .take(LABELLED_FILES)
    {
        if let Some(labelled) = patch.labelled(request, newer) {
            patch.hunks = labelled;
        }
    }
    let size: usize = files
        .iter()
        .map(|it| it.heading().len() + 1 + it.hunks.len())
        .sum();
    let is_whole = files
        .iter()
        .all(|it| it.file.patch != Err(Withheld::OverLimit));
    match &files[..] {
        [] => {
            scope.check_exists(request)?;
            let staged = if arguments.staged { "staged " } else { "" };
            reply.text += &format!("no {staged}changes{}\n", scope.suffix(request));
        }
        _ if reply.text.len() + size <= page.budget && page.skip == 0 && is_whole => {
            files
                .iter()
                .for_each(|it| push_patch(&mut reply, &it.heading(), &it.hunks));
        }
        [only] => {
            // The page is laid out after the text so far, which counts against its budget.
            let mut text = format!("{}{}\n", reply.text, only.heading());
            let start = text.len();
            push_page(
                &mut text,
                page,
                &Vec::from_iter(only.hunks.split_terminator('\n')),
                "patch line",
            );
            push_patch(&mut reply, &only.heading(), &text[start..]);
        }
        _ => push_overview(request, &files, page, &mut reply),
    }
    let raw_bytes = files
        .iter()
        .map(|it| it.file.patch.as_ref().map_or(0, Vec::len));
    request.meter.compacted(raw_bytes.sum(), reply.text.len());
    reply.text += &filter_notice(&diff.skipped_filters);
    Ok(reply)
}

fn push_patch(reply: &mut Styled, heading: &str, hunks: &str) {
    reply.push_line(Style::Heading, heading);
    for line in hunks.split_terminator('\n') {
        match line.as_bytes().first() {
            Some(b'+') => reply.push_line(Style::Added, line),
            Some(b'-') => reply.push_line(Style::Removed, line),
            Some(b'@') => reply.push_line(Style::Label, line),
            _ => reply.text.extend([line, "\n"]),
        }
    }
}

/// Appends every file's counts, then the patches that fit.
fn push_overview(request: &Request, files: &[FilePatch], page: Page, reply: &mut Styled) {
    let total = |lines: fn(&FileDiff) -> usize| files.iter().map(|it| lines(it.file)).sum();
    let totals = counts(total(|it| it.added), total(|it| it.removed));
    reply.push_line(Style::Heading, &(count(files.len(), "file") + &totals));
    push_page(
        &mut reply.text,
        page,
        &Vec::from_iter(files.iter().map(FilePatch::heading)),
        "file",
    );

    let fits = |reply: &Styled, it: &FilePatch| {
        reply.text.len() + it.title.len() + it.hunks.len() + 2 <= page.budget
    };
    let mut candidates: Vec<_> = files
        .iter()
        .skip(page.skip)
        .filter(|it| !it.hunks.is_empty() && fits(reply, it))
        .collect();
    candidates.sort_by_cached_key(|it| it.rank(request));
    let mut taken = 0;
    for patch in candidates {
        if fits(reply, patch) {
            reply.text.extend((taken == 0).then_some('\n'));
            push_patch(reply, &patch.title, &patch.hunks);
            taken += 1;
        }
    }
    let has_patch =
        |it: &&FilePatch| !it.hunks.is_empty() || it.file.patch == Err(Withheld::OverLimit);
    let patches = files.iter().filter(has_patch).count();
    if taken < patches {
        reply.text += &format!(
            "{taken} of {patches} patches shown; give a file or folder as path for the others\n"
        );
    }
}
