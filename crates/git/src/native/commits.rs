//! Commits as `git log` shows them: with the mailmap applied, and in UTF-8.

use std::collections::HashMap;
use std::sync::Arc;

use bstr::ByteSlice;
use git2::Oid;

use super::Request;
use crate::{BlameHunk, Commit, Date, Lines, Result, paths};

impl Request<'_> {
    pub(super) fn describe(&self, ids: &[Oid]) -> Result<Vec<Commit>> {
        let mailmap = self.repo.mailmap()?;
        ids.iter()
            .map(|&id| {
                let commit = self.repo.find_commit(id)?;
                let label = commit.message_encoding().ok().flatten();
                let encoding =
                    label.and_then(|label| encoding_rs::Encoding::for_label(label.as_bytes()));
                let text = |bytes: &[u8]| {
                    encoding
                        .unwrap_or(encoding_rs::UTF_8)
                        .decode_without_bom_handling(bytes)
                        .0
                        .into_owned()
                };
                // The mailmap refuses an empty name or address, which old commits have.
                let author = commit
                    .author_with_mailmap(&mailmap)
                    .unwrap_or_else(|_| commit.author().to_owned());
                // libgit2's own date drops an offset of more than 14 hours, which git keeps.
                let header = commit.header_field_bytes("author")?;
                let date = header.rsplit_str(">").next().unwrap_or_default();
                let mut lines = commit
                    .message_bytes()
                    .lines()
                    .skip_while(|line| line.trim_ascii().is_empty());
                let subject: Vec<_> = lines
                    .by_ref()
                    .map(<[u8]>::trim_ascii_end)
                    .take_while(|line| !line.is_empty())
                    .collect();
                Ok(Commit {
                    id: id.to_string(),
                    parents: commit
                        .parent_ids()
                        .map(|parent| parent.to_string())
                        .collect(),
                    author: text(author.name_bytes()),
                    email: text(author.email_bytes()),
                    date: Date::parse(&date.to_str_lossy()),
                    subject: text(&bstr::join(" ", subject)),
                    body: text(&bstr::join("\n", lines))
                        .trim_start_matches('\n')
                        .trim_end()
                        .to_owned(),
                })
            })
            .collect()
    }

    /// libgit2's blame, several times slower than git's: for a machine without the program.
    pub fn blame(&self, commit: &str, path: &[u8], lines: &Lines) -> Result<Vec<BlameHunk>> {
        let mut options = git2::BlameOptions::new();
        options
            .newest_commit(commit.parse()?)
            .min_line(*lines.start() as usize)
            .max_line(*lines.end() as usize);
        let blame = self.repo.blame_file(paths::os(path), Some(&mut options))?;
        let mut ids: Vec<_> = blame.iter().map(|hunk| hunk.final_commit_id()).collect();
        ids.sort();
        ids.dedup();
        let brief = |commit| {
            Arc::new(Commit {
                parents: Vec::new(),
                body: String::new(),
                ..commit
            })
        };
        let commits: HashMap<_, _> = ids
            .iter()
            .zip(self.describe(&ids)?.into_iter().map(brief))
            .collect();
        let hunks = blame.iter().map(|hunk| {
            let start = hunk.final_start_line() as u32;
            BlameHunk {
                lines: start..=start + hunk.lines_in_hunk() as u32 - 1,
                commit: commits.get(&hunk.final_commit_id()).cloned(),
            }
        });
        Ok(hunks.collect())
    }
}
