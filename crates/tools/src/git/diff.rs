//! `diff` and `show`, within a budget.

use git::{Diff, DiffQuery, Lines, Withheld};
use protocol::tools::GitArguments;
use workspace::{Kind, Request, Result};

use super::hunks::Side;
use super::overview;
use super::patch::{FilePatch, push_patch};
use super::scope::GitScope;
use super::wording::{filter_notice, headline, push_page, short, skipped_line};
use crate::budget::{self, Page};
use crate::styled::Styled;

const DEFAULT_TOKENS: usize = 6000;
/// Naming the symbols in a file's hunks costs a parse. Later files keep git's headers.
const LABELLED_FILES: usize = 30;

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

/// Finds the lines that the scope names. A symbol that the new version lacks is sought in the old.
fn selected_lines(
    request: &Request,
    scope: &GitScope,
    newer: Option<&str>,
    diff: &Diff,
) -> Result<Option<(Side, Lines)>> {
    let error = match scope.lines(request, newer) {
        Err(error) if error.kind == Kind::NotFound => error,
        lines => return Ok(lines?.map(|lines| (Side::New, lines))),
    };
    let (Some(base), [file]) = (&diff.base, &diff.files[..]) else {
        return Err(error);
    };
    let old_path = file.from.as_ref().unwrap_or(&file.path);
    match scope.lines_in(request, old_path, Some(base)) {
        Err(old_error) if old_error.kind == Kind::NotFound => Err(error),
        lines => Ok(lines?.map(|lines| (Side::Old, lines))),
    }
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
    let lines = selected_lines(request, scope, newer, diff)?;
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
            let statement = if arguments.staged {
                "no staged changes"
            } else {
                "no changes"
            };
            reply.text += &(scope.claim(request, statement, &diff.skipped)? + "\n");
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
        _ => overview::push(request, arguments, &files, page, &mut reply),
    }
    let raw_bytes = files
        .iter()
        .map(|it| it.file.patch.as_ref().map_or(0, Vec::len));
    request.meter.compacted(raw_bytes.sum(), reply.text.len());
    if !files.is_empty() {
        reply.text += &skipped_line(&scope.omitted(request, &diff.skipped));
    }
    if let Some(operation) = &diff.operation {
        reply.text += &format!("{operation} in progress\n");
    }
    reply.text += &filter_notice(&diff.skipped_filters);
    Ok(reply)
}
