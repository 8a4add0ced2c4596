//! Works out a rename without a language server, where the name has one definition.

use edit::{FileRewrite, Rewrite};
use lsp::Unavailable;
use syntax::{ByName, Definition, Lines, Project, Resolution};
use vfs::RelPath;

use super::subject::Subject;
use crate::text::{LineRange, abridged_list};
use crate::{Error, Kind, Request, Result};

const LISTED_DEFINITIONS: usize = 10;

impl Request<'_> {
    pub(super) fn rename_by_name(
        &self,
        subject: &Subject,
        new: &str,
        why: &Unavailable,
        guesses: &mut Vec<(RelPath, usize)>,
    ) -> Result<Rewrite> {
        let (project, old) = (self.symbols()?, &subject.name);
        let needs_server = |kind, problem: String| {
            Error::new(
                kind,
                format!("{problem}, so renaming it takes a language server, but {why}"),
            )
        };
        let renamed = match &subject.definition {
            Some(definition) => Some(definition.clone()),
            None => definition_used(&project, subject),
        };
        let Some(renamed) = renamed else {
            let problem = format!("{old} is a field, a local name or one from outside the project");
            return Err(needs_server(Kind::Unavailable, problem));
        };
        let is_defined = |it: &Definition| it.symbol.kind.is_definition();
        if !is_defined(&renamed) && !project.definitions(old)?.found.iter().any(is_defined) {
            let problem = match renamed.symbol.kind {
                syntax::Kind::Declaration => format!(
                    "{old} is only declared here, as a module's file or a foreign function is"
                ),
                kind => format!("the uses of a {} cannot be told by name", kind.as_str()),
            };
            return Err(needs_server(Kind::Unavailable, problem));
        }
        if let Some(sibling) = project.sibling_named(&renamed, new)? {
            return Err(self.collision(new, &sibling.path, sibling.symbol.name_line));
        }
        let files = match project.rename_by_name(&renamed, new)? {
            ByName::Changes(files) if files.is_empty() => {
                let problem = format!("{old} is not spelt that way where it is used");
                return Err(needs_server(Kind::Unavailable, problem));
            }
            ByName::Changes(files) => files,
            ByName::Collision(path, line) => return Err(self.collision(new, &path, line)),
            ByName::Unparsed(files) => {
                let files = abridged_list(files.iter().map(|it| self.show(it)), 3);
                let problem = format!("{old} occurs in {files}, which could not be parsed");
                return Err(needs_server(Kind::Unavailable, problem));
            }
            ByName::Ambiguous(all) => {
                let mut error = needs_server(
                    Kind::Ambiguous,
                    format!("{old} has {} definitions", all.len()),
                );
                for it in all.iter().take(LISTED_DEFINITIONS) {
                    let (path, name) = (self.show(&it.path), it.outline.qualified_name(&it.symbol));
                    error.message += &format!("\n{path}:{} #{name}", LineRange::of(&it.symbol));
                }
                if all.len() > LISTED_DEFINITIONS {
                    error.message += &format!("\nread #{old} lists them all");
                }
                return Err(error);
            }
        };
        for file in &files {
            let lines = Lines::new(&file.text);
            guesses.extend(
                file.guesses
                    .iter()
                    .map(|&at| (file.path.clone(), lines.line_at(at))),
            );
        }
        guesses.dedup();
        let rewrite = |it: syntax::RenamedFile| FileRewrite {
            path: self.show(&it.path),
            text: it.text,
            changes: it.changes,
        };
        let target = project.file_named_after(&renamed, new);
        Ok(Rewrite {
            files: files.into_iter().map(rewrite).collect(),
            moves: Vec::from_iter(target.map(|it| (self.show(&renamed.path), self.show(&it)))),
            ..Rewrite::default()
        })
    }

    pub(super) fn collision(&self, new: &str, path: &RelPath, line: usize) -> Error {
        let path = self.show(path);
        let message = format!(
            "{new} would collide with what has that name at {path}:{line}; choose another name"
        );
        Error::new(Kind::Conflict, message)
    }
}

/// Returns the symbol of the project that a use of a name leads to.
fn definition_used(project: &Project, subject: &Subject) -> Option<Definition> {
    let (path, text) = (&subject.file.path, &subject.text);
    let words = project
        .occurrences_in(path, text.clone(), &subject.name)
        .words;
    let word = words.iter().find(|it| it.offset == subject.offset)?;
    match project.resolve_word(path, text, word).ok()? {
        Resolution::Symbols(all) => all.into_iter().find(|it| it.symbol.name == subject.name),
        _ => None,
    }
}
