//! Describes commits as `git log` shows them: with the mailmap applied, and in UTF-8.

use std::collections::hash_map::{Entry, HashMap};
use std::sync::Arc;

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8};
use git2::{BlameOptions, Mailmap, Oid, Repository};

use crate::error::Result;
use crate::model::{BlameHunk, Commit, Date, Lines};
use crate::paths;

pub fn describe(repo: &Repository, ids: &[Oid]) -> Result<Vec<Commit>> {
    let mailmap = repo.mailmap()?;
    let describe = |&id| convert(&repo.find_commit(id)?, &mailmap);
    ids.iter().map(describe).collect()
}

fn convert(commit: &git2::Commit<'_>, mailmap: &Mailmap) -> Result<Commit> {
    let label = commit.message_encoding().ok().flatten().unwrap_or_default();
    let encoding = Encoding::for_label(label.as_bytes()).unwrap_or(UTF_8);
    let text = |bytes: &[u8]| encoding.decode_without_bom_handling(bytes).0.into_owned();
    // The mailmap refuses an empty name or address, which old commits have.
    let author = commit.author_with_mailmap(mailmap);
    let author = author.unwrap_or_else(|_| commit.author().to_owned());
    // libgit2's own date drops an offset of more than 14 hours, which git keeps.
    let header = commit.header_field_bytes("author")?;
    let date = header.rsplit_str(">").next().unwrap_or_default();

    let is_blank = |line: &&[u8]| line.trim_ascii().is_empty();
    let mut lines = commit.message_bytes().lines().skip_while(is_blank);
    let first_paragraph = lines.by_ref().take_while(|line| !is_blank(line));
    let subject = bstr::join(" ", first_paragraph.map(<[u8]>::trim_ascii_end));
    let body = text(&bstr::join("\n", lines));
    Ok(Commit {
        id: commit.id().to_string(),
        parents: commit.parent_ids().map(|id| id.to_string()).collect(),
        author: text(author.name_bytes()),
        email: text(author.email_bytes()),
        date: Date::parse(&date.to_str_lossy()),
        subject: text(&subject),
        body: body.trim_start_matches('\n').trim_end().to_owned(),
    })
}

/// Runs libgit2's blame. It is several times slower than git's, so it is only for a machine
/// without the program.
pub fn blame(
    repo: &Repository,
    commit: &str,
    path: &[u8],
    lines: &Lines,
) -> Result<Vec<BlameHunk>> {
    let mut options = BlameOptions::new();
    options
        .newest_commit(commit.parse()?)
        .min_line(*lines.start() as usize)
        .max_line(*lines.end() as usize);
    let mailmap = repo.mailmap()?;
    let (mut commits, mut hunks) = (HashMap::new(), Vec::new());
    for hunk in repo.blame_file(paths::os(path), Some(&mut options))?.iter() {
        let (id, start) = (hunk.final_commit_id(), hunk.final_start_line() as u32);
        if let Entry::Vacant(slot) = commits.entry(id) {
            let mut commit = convert(&repo.find_commit(id)?, &mailmap)?;
            (commit.parents, commit.body) = Default::default();
            slot.insert(Arc::new(commit));
        }
        hunks.push(BlameHunk {
            lines: start..=start + hunk.lines_in_hunk() as u32 - 1,
            commit: commits.get(&id).cloned(),
        });
    }
    Ok(hunks)
}
