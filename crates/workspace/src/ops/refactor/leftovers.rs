//! Finds the mentions of an old name that a rename left.

use lsp::{Meaning, Mention};
use protocol::{OmissionReason, Omissions};
use syntax::{Language, Lines, Occurrences, Project};
use vfs::{Location, RelPath};

use crate::{Request, Result};

/// This many files are read for the old name.
const MAX_FILES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LeftoverKind {
    /// Code that may have meant the symbol.
    Code,
    /// A string or a comment.
    Text,
    /// A file in another language, or in none.
    OtherFile,
}

pub struct Leftover {
    pub kind: LeftoverKind,
    pub path: RelPath,
    pub line: usize,
    pub text: String,
}

impl Request<'_> {
    /// `file` defined `name`. With `has_server`, code that now resolves to anything is left out.
    pub(super) fn leftovers(
        &self,
        name: &str,
        file: &Location,
        has_server: bool,
    ) -> (Vec<Leftover>, Omissions) {
        let mut omitted = Omissions::default();
        let found = self.find_leftovers(name, file, has_server, &mut omitted);
        if found.is_err() {
            omitted.add(OmissionReason::UncheckedMentions, [self.show(&file.path)]);
        }
        (found.unwrap_or_default(), omitted)
    }

    fn find_leftovers(
        &self,
        name: &str,
        file: &Location,
        has_server: bool,
        omitted: &mut Omissions,
    ) -> Result<Vec<Leftover>> {
        let project = self.symbols()?;
        let mut files = project.files_with(name)?;
        let mut unread = files.split_off(files.len().min(MAX_FILES));
        let mut all = project.occurrences(name, &files, &mut unread)?;
        omitted.add(
            OmissionReason::UncheckedMentions,
            unread.iter().map(|it| self.show(it)),
        );
        omitted.add_unnamed(
            OmissionReason::Denied,
            project.foreign_uses(name, &[&file.path])?.denied,
        );
        let language = project.language_of(&file.path);
        let is_alike =
            |it: &Occurrences| match (Language::of_text(it.path.as_path(), &it.text), language) {
                (Some(other), Some(own)) => other.imports_from(own),
                _ => it.path.as_path().extension() == file.real.extension(),
            };
        if has_server {
            let mut alike = Vec::from_iter(all.iter_mut().filter(|it| is_alike(it)));
            self.drop_other_meanings(&project, name, file, &mut alike)?;
        }
        let mut leftovers = Vec::new();
        for found in &all {
            let lines = Lines::new(&found.text);
            let mut places = Vec::from_iter(found.words.iter().map(|word| {
                let kind = match (is_alike(found), word.is_code) {
                    (true, true) => LeftoverKind::Code,
                    (true, false) => LeftoverKind::Text,
                    (false, _) => LeftoverKind::OtherFile,
                };
                (lines.line_at(word.offset), kind)
            }));
            places.sort();
            places.dedup_by_key(|it| it.0);
            leftovers.extend(places.into_iter().map(|(line, kind)| Leftover {
                kind,
                path: found.path.clone(),
                line,
                text: lines.get(line).to_owned(),
            }));
        }
        leftovers.sort_by_key(|it| it.kind);
        Ok(leftovers)
    }

    /// The symbol no longer has `name`, so whatever a server still resolves is another one.
    fn drop_other_meanings(
        &self,
        project: &Project,
        name: &str,
        file: &Location,
        all: &mut [&mut Occurrences],
    ) -> Result<()> {
        let locations = all.iter().map(|it| self.resolve_listed(&it.path));
        let locations: Vec<_> = locations.collect::<Result<_>>()?;
        let mentions = Vec::from_iter(all.iter().zip(&locations).flat_map(|(found, file)| {
            let in_code = found.words.iter().filter(|it| it.is_code);
            in_code.map(move |it| Mention {
                file,
                offset: it.offset,
            })
        }));
        let meanings = self.with_servers(|servers, call| {
            servers.meanings_to(call, &[file], name, &[], &mentions)
        })?;
        let mut meanings = meanings.into_iter();
        for found in all {
            // A name whose import is now broken leads only to that import.
            let is_imported = project.source_of(&found.path, &found.text, name).is_some();
            found.words.retain(|word| {
                !word.is_code
                    || match meanings.next() {
                        Some(Meaning::Other) => false,
                        Some(Meaning::Local) => is_imported && word.receiver.is_none(),
                        _ => true,
                    }
            });
        }
        Ok(())
    }
}
