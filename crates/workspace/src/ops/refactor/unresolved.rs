//! Adds to a server's rename the uses that it cannot resolve, but that name the member's own type.
//!
//! These lie in code that is not compiled: under an inactive `cfg` or `#ifdef`, in a macro's body,
//! or in a file outside the build.

use edit::{FileRewrite, Rewrite};
use lsp::{Meaning, Mention};
use syntax::{Definition, ImportSource, Language, Spelling};

use crate::{Request, Result};

const MAX_FILES: usize = 256;

impl Request<'_> {
    pub(super) fn add_unresolved_uses(
        &self,
        member: &Definition,
        new: &str,
        rewrite: &mut Rewrite,
    ) -> Result<()> {
        let (project, old) = (self.symbols()?, &member.symbol.name);
        let owner = member
            .outline
            .owner(&member.symbol)
            .filter(|_| member.is_member());
        let (Some(owner), Some(language)) = (owner, Language::of(member.path.as_path())) else {
            return Ok(());
        };
        let types = project.definitions(owner)?.found;
        if types.iter().filter(|it| it.symbol.kind.is_type()).count() != 1 {
            return Ok(());
        }
        let mut files = project.files_with(old, Spelling::of(member.path.as_path()))?;
        files.retain(|it| Language::of(it.as_path()).is_some_and(|it| it.imports_from(language)));
        files.truncate(MAX_FILES);
        let home = self.resolve_listed(&member.path)?;
        for mut found in project.occurrences(old, &files, &mut Vec::new())? {
            let path = self.show(&found.path);
            let planned = rewrite.files.iter().position(|it| it.path == path);
            let is_free = |offset| {
                planned.map(|it| &rewrite.files[it]).is_none_or(|it| {
                    it.text == found.text && !it.changes.iter().any(|it| it.0.contains(&offset))
                })
            };
            (found.words).retain(|it| {
                it.is_code && it.receiver.as_deref() == Some(owner) && is_free(it.offset)
            });
            let source = || project.source_of(&found.path, &found.text, owner);
            if found.words.is_empty()
                || matches!(source(), Some(ImportSource::Package(_)))
                || !self.may_edit(&path)
            {
                continue;
            }
            let file = &self.resolve_listed(&found.path)?;
            let mentions = Vec::from_iter(found.words.iter().map(|it| Mention {
                file,
                offset: it.offset,
            }));
            let meanings = self.meanings_of(old, &home, &mentions)?;
            let unknown = found
                .words
                .iter()
                .zip(meanings)
                .filter(|it| it.1 == Meaning::Unknown);
            let changes = Vec::from_iter(unknown.map(|(it, _)| (it.range(), new.to_owned())));
            match planned.map(|it| &mut rewrite.files[it]) {
                Some(file) => {
                    file.changes.extend(changes);
                    file.changes.sort_by_key(|it| it.0.start);
                }
                None if changes.is_empty() => {}
                None => rewrite.files.push(FileRewrite {
                    path,
                    text: found.text,
                    changes,
                }),
            }
        }
        Ok(())
    }
}
