//! Finds the revision in `src/@REV`, `@REV`, `*.py@REV` and `#name@REV`.
//!
//! An `@` also occurs in names, such as `@types/` and `logo@2x.png`, so the repository decides.

use std::path::Path;

use vfs::{Location, RelPath};

use super::git::newer_end;
use super::target::{Target, parse_target};
use crate::{Request, Result};

const GLOB_CHARACTERS: [char; 4] = ['*', '?', '[', '{'];
/// Each `@` that is tried costs a look at the repository.
const MAX_TRIED: usize = 4;

impl Request<'_> {
    pub fn target(&self, text: &str) -> Result<Target> {
        let target = parse_target(&self.vfs, text)?;
        let is_settled = match &target {
            Target::Path { location, .. } => location.real.symlink_metadata().is_ok(),
            Target::Definitions(_) | Target::Glob(_) => false,
            _ => true,
        };
        // A part follows the revision of a file, which `parse_target` has found.
        if is_settled
            || matches!(
                target,
                Target::Path {
                    rev: Some(_),
                    part: Some(_),
                    ..
                }
            )
            || !text.contains('@')
        {
            return Ok(target);
        }
        if let Target::Definitions(name) = &target {
            return Ok(match name.split_once('@') {
                Some((name, rev)) if !name.is_empty() && !rev.is_empty() => Target::DefinitionsAt {
                    name: name.to_owned(),
                    rev: rev.to_owned(),
                },
                _ => target,
            });
        }
        let splits = text
            .match_indices('@')
            .map(|(at, _)| (&text[..at], &text[at + 1..]));
        let splits = splits.filter(|(head, rev)| {
            !rev.is_empty()
                && (head.is_empty() || head.ends_with('/') || head.contains(GLOB_CHARACTERS))
        });
        let splits: Vec<_> = splits.take(MAX_TRIED).collect();
        let found = splits
            .iter()
            .find(|(head, rev)| self.is_revision_for(head, rev));
        match found.or_else(|| {
            splits
                .last()
                .filter(|(head, rev)| self.is_misspelt_revision(head, rev))
        }) {
            Some((head, rev)) => self.at_revision(head, rev),
            None => Ok(target),
        }
    }

    /// Returns the folder that the literal start of a path or a glob names.
    fn literal_folder(&self, head: &str) -> Option<Location> {
        let literal = &head[..head.find(GLOB_CHARACTERS).unwrap_or(head.len())];
        self.resolve(literal.rfind('/').map_or(".", |slash| &literal[..=slash]))
            .ok()
    }

    fn is_revision_for(&self, head: &str, rev: &str) -> bool {
        self.literal_folder(head).is_some_and(|folder| {
            let folder = RelPath::within(self.root(), &folder.real);
            let found = self
                .git()
                .has_commit(newer_end(rev), &folder.with_slash(), self.cancel);
            found.unwrap_or(false)
        })
    }

    /// Guesses that an unknown name was meant as a revision, so that the error can say so.
    fn is_misspelt_revision(&self, head: &str, rev: &str) -> bool {
        let extension = Path::new(rev).extension().and_then(|it| it.to_str());
        let is_file_name = extension.is_some_and(|it| it.starts_with(char::is_alphabetic));
        let Some(folder) = self.literal_folder(head) else {
            return false;
        };
        if is_file_name || rev.contains(GLOB_CHARACTERS) && !rev.contains("@{") {
            return false;
        }
        if head.contains(GLOB_CHARACTERS) {
            let glob = self.rooted_glob(&format!("{head}@{rev}"));
            return self
                .list(None, &[glob])
                .is_ok_and(|it| it.files().next().is_none());
        }
        let mut entries = folder.real.read_dir().into_iter().flatten().flatten();
        !rev.contains('/') && !entries.any(|it| it.file_name().as_encoded_bytes().starts_with(b"@"))
    }

    fn at_revision(&self, head: &str, rev: &str) -> Result<Target> {
        let location = self.resolve(if head.is_empty() { "." } else { head });
        // A name such as `[id].tsx` wins over the glob, now or at the revision.
        let exists = |location: &Location| {
            let path = self.repository_path(location.clone());
            location.real.exists()
                || matches!(
                    self.git().is_folder_at(newer_end(rev), &path, self.cancel),
                    Ok(Some(_))
                )
        };
        let is_glob = head.contains(GLOB_CHARACTERS) && !location.as_ref().is_ok_and(exists);
        Ok(match is_glob {
            true => Target::GlobAt {
                glob: head.to_owned(),
                rev: rev.to_owned(),
            },
            false => Target::Path {
                location: location?,
                rev: Some(rev.to_owned()),
                part: None,
            },
        })
    }
}
