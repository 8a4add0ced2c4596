//! Finds the mentions of an old name that a rename left.

use lsp::{Meaning, Mention};
use protocol::{OmissionReason, Omissions};
use syntax::{
    Derivation, Language, Lines, Notebook, Occurrences, Project, Spelling, Word, cell_name,
    is_notebook,
};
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
    /// The name of a notebook's cell, from whose source the line is counted.
    pub cell: Option<String>,
    pub line: usize,
    pub text: String,
}

impl Leftover {
    pub(super) fn at(kind: LeftoverKind, path: &RelPath, lines: &Lines, line: usize) -> Self {
        Self {
            kind,
            path: path.clone(),
            cell: None,
            line,
            text: lines.get(line).to_owned(),
        }
    }
}

impl Request<'_> {
    /// `file` defined `name`. With `has_server`, code that now resolves to anything is left out.
    pub(super) fn leftovers(
        &self,
        name: &str,
        (file, language): (&Location, Option<&Language>),
        has_server: bool,
    ) -> (Vec<Leftover>, Omissions) {
        let mut omitted = Omissions::default();
        let found = self.find_leftovers(name, (file, language), has_server, &mut omitted);
        let found = found.and_then(|mut found| {
            found.extend(self.derived_leftovers(name, language)?);
            found.sort_by_key(|it| it.kind);
            Ok(found)
        });
        if found.is_err() {
            omitted.add(OmissionReason::UncheckedMentions, [self.show(&file.path)]);
        }
        (found.unwrap_or_default(), omitted)
    }

    fn find_leftovers(
        &self,
        name: &str,
        (file, language): (&Location, Option<&Language>),
        has_server: bool,
        omitted: &mut Omissions,
    ) -> Result<Vec<Leftover>> {
        let project = self.symbols()?;
        let mut files = project.files_with(name, Spelling::of(&file.real))?;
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
        let is_alike =
            |it: &Occurrences| match (Language::of_text(it.path.as_path(), &it.text), language) {
                (Some(other), Some(own)) => other.imports_from(own),
                _ => it.path.as_path().extension() == file.real.extension(),
            };
        let mut alike = Vec::from_iter(all.iter_mut().filter(|it| is_alike(it)));
        alike.iter_mut().for_each(|it| it.drop_locals());
        if has_server {
            self.drop_other_meanings(&project, name, file, &mut alike)?;
        }
        let mut leftovers = Vec::new();
        for found in &all {
            if let Some(cells) = self.in_cells(found, name) {
                leftovers.extend(cells);
                continue;
            }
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
            leftovers.extend(
                places
                    .into_iter()
                    .map(|(line, kind)| Leftover::at(kind, &found.path, &lines, line)),
            );
        }
        // A string that ends with the name, as a key or a path does, matters more than prose.
        let is_quoted = |it: &Leftover| {
            it.text.match_indices(name).any(|(at, _)| {
                it.text[..at].ends_with(['"', '\'', '.'])
                    && it.text[at + name.len()..].starts_with(['"', '\''])
            })
        };
        leftovers
            .sort_by_cached_key(|it| (it.kind, it.kind != LeftoverKind::Code && !is_quoted(it)));
        Ok(leftovers)
    }

    /// Finds the lines that have a name which the language makes out of `name`.
    fn derived_leftovers(&self, name: &str, language: Option<&Language>) -> Result<Vec<Leftover>> {
        let (project, mut leftovers) = (self.symbols()?, Vec::new());
        for derivation in language.into_iter().flat_map(Derivation::of) {
            let Some(derived) = derivation.apply(name) else {
                continue;
            };
            let mut files = project.files_with(&derived, Spelling::of("".as_ref()))?;
            files.retain(|it| derivation.applies_in(it.as_path()));
            files.truncate(MAX_FILES);
            for found in project.occurrences(&derived, &files, &mut Vec::new())? {
                let lines = Lines::new(&found.text);
                leftovers.extend(found.words.iter().map(|word| {
                    let kind = match word.is_code {
                        true => LeftoverKind::Code,
                        false => LeftoverKind::Text,
                    };
                    Leftover::at(kind, &found.path, &lines, lines.line_at(word.offset))
                }));
            }
        }
        leftovers.dedup_by(|a, b| a.path == b.path && a.line == b.line);
        Ok(leftovers)
    }

    /// Returns the lines of a notebook's sources that have `name`, or `None` for any other file.
    fn in_cells(&self, found: &Occurrences, name: &str) -> Option<Vec<Leftover>> {
        let path = found.path.as_path();
        let notebook = is_notebook(path)
            .then(|| Notebook::parse(&found.text))?
            .ok()?;
        let mut leftovers = Vec::new();
        for (index, cell) in notebook.cells.into_iter().enumerate() {
            let mut source = cell.source;
            // JSON's escapes can hide a secret from the masking of the file.
            secrets::Originals::take(&self.policy().masker, &mut source);
            let has_name = |line: &&str| Spelling::of(path).offsets(line, name).next().is_some();
            let lines = source.lines().zip(1..).filter(|it| has_name(&it.0));
            leftovers.extend(lines.map(|(text, line)| Leftover {
                kind: LeftoverKind::OtherFile,
                path: found.path.clone(),
                cell: Some(cell_name(index, false)),
                line,
                text: text.to_owned(),
            }));
        }
        Some(leftovers)
    }

    /// Asks the server of `file` whether it resolves each of `mentions` of `name`.
    pub(super) fn meanings_of(
        &self,
        name: &str,
        file: &Location,
        mentions: &[Mention],
    ) -> Result<Vec<Meaning>> {
        self.with_servers(|servers, call| {
            servers.meanings_to(call, call.setup.timing.answer, &[file], name, &[], mentions)
        })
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
        let mut meanings = self.meanings_of(name, file, &mentions)?.into_iter();
        for found in all {
            // A name whose import is now broken leads only to that import.
            let is_imported = project.source_of(&found.path, &found.text, name).is_some();
            let outline = self.outline(&found.path, &found.text).unwrap_or_default();
            // A key of an untyped object leads only to itself, even where it stands for the member.
            let is_key = |word: &Word| {
                let holder = outline.innermost_at(word.offset);
                word.receiver.as_deref() == Some("exports")
                    || is_script(&found.path)
                        && found.text[word.range().end..].starts_with(':')
                        && !holder.is_some_and(|it| it.kind.is_type())
            };
            found.words.retain(|word| {
                !word.is_code
                    || match meanings.next() {
                        Some(Meaning::Other) => false,
                        Some(Meaning::Local) => {
                            is_imported && word.receiver.is_none() || is_key(word)
                        }
                        _ => true,
                    }
            });
        }
        Ok(())
    }
}

fn is_script(path: &RelPath) -> bool {
    let languages = Language::of(path.as_path()).zip(Language::of("a.js".as_ref()));
    languages.is_some_and(|(own, script)| own.imports_from(script))
}
