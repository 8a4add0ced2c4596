//! Checks that a symbol may take a new name.

use std::path::Path;

use edit::{FileRewrite, Rewrite};
use syntax::{Definition, Language, Lines, Project, Spelling, Symbol};

use super::subject::Subject;
use crate::{Error, Kind, Request, Result};

impl Request<'_> {
    /// Returns the new name, without the owners that `target` has too.
    pub(super) fn checked_name<'n>(
        &self,
        project: &Project,
        subject: &Subject,
        target: &str,
        new: &'n str,
    ) -> Result<&'n str> {
        let owners = target
            .strip_suffix(&subject.name)
            .and_then(|it| it.rsplit_once('#'));
        let new = (owners.and_then(|(_, owners)| new.strip_prefix(owners))).unwrap_or(new);
        // The `$` of a PHP property, or the `@` of an Elixir attribute, is no part of its name.
        let sigil = subject.text[..subject.offset]
            .chars()
            .next_back()
            .filter(|it| "$@".contains(*it));
        let new = sigil.and_then(|it| new.strip_prefix(it)).unwrap_or(new);
        let spelling = Spelling::of_text(&subject.file.real, &subject.text);
        let problem = match new {
            _ if !spelling.is_identifier(new) => "is not an identifier",
            _ if spelling.reserves(new, subject.is_member) => "is a keyword",
            _ if spelling.changes_kind(&subject.name, new) => {
                "starts with other marks than the old name"
            }
            _ if new == subject.name => "is its name already",
            _ => "",
        };
        if !problem.is_empty() {
            let shown = &new[..new.floor_char_boundary(100)];
            return Err(Error::bad_params(format!(
                "{shown:?} {problem}; choose another name"
            )));
        }
        if let Some(definition) = &subject.definition
            && let Some(name) = foreign_trait(project, definition)?
        {
            let message = format!(
                "{} has its name from the trait {name}, which the project does not define",
                subject.name
            );
            return Err(Error::new(Kind::Conflict, message));
        }
        let sibling = match &subject.definition {
            Some(definition) => {
                (project.sibling_named(definition, new)?).map(|it| (it.path, it.symbol.name_line))
            }
            None => self
                .sibling_field(project, subject, new)
                .map(|line| (subject.file.path.clone(), line)),
        };
        match sibling {
            Some((path, line)) => Err(self.collision(new, &path, line)),
            None => Ok(new),
        }
    }

    /// Finds the line of a field `new`, in the type that declares `subject`.
    fn sibling_field(&self, project: &Project, subject: &Subject, new: &str) -> Option<usize> {
        let outline = self.outline(&subject.file.path, &subject.text).ok()?;
        let owner = outline
            .innermost_at(subject.offset)
            .filter(|it| it.kind.is_type())?;
        let words = project
            .occurrences_in(&subject.file.path, subject.text.clone(), new)
            .words;
        let field = words.iter().find(|it| {
            let after = subject.text[it.range().end..].trim_start();
            it.is_code
                && outline.innermost_at(it.offset) == Some(owner)
                && !it.is_qualifier
                && after.starts_with([':', '?', '=', ';'])
        })?;
        Some(Lines::new(&subject.text).line_at(field.offset))
    }

    /// Refuses a name that a file defines at its top level, if that file imports the symbol. A server
    /// may merge the two without a word.
    pub(super) fn check_imports(
        &self,
        subject: &Subject,
        new: &str,
        rewrite: &Rewrite,
    ) -> Result<()> {
        if subject.is_member || subject.definition.is_none() {
            return Ok(());
        }
        let (project, aliased) = (self.symbols()?, format!("{} as ", subject.name));
        for FileRewrite { path, text, .. } in
            rewrite.files.iter().filter(|it| it.text.contains(new))
        {
            let path = self.resolve(path)?.path;
            if text.contains(&aliased) || project.source_of(&path, text, &subject.name).is_none() {
                continue;
            }
            let outline = self.outline(&path, text).unwrap_or_default();
            let is_rival = |it: &&Symbol| {
                it.name == new
                    && it.parent.is_none()
                    && it.scope.is_none()
                    && it.kind.is_definition()
            };
            if let Some(rival) = outline.symbols().iter().find(is_rival) {
                return Err(self.collision(new, &path, rival.name_line));
            }
        }
        Ok(())
    }

    /// Refuses a name whose first letter would change the meaning of one of its uses.
    pub(super) fn check_initial(
        &self,
        subject: &Subject,
        new: &str,
        rewrite: &Rewrite,
    ) -> Result<()> {
        let is_capital = |name: &str| name.starts_with(char::is_uppercase);
        let loses_capital = is_capital(&subject.name) && !is_capital(new);
        let gains_underscore = !subject.name.starts_with('_') && new.starts_with('_');
        let is_callable =
            (subject.definition.as_ref()).is_some_and(|it| it.symbol.kind.is_callable());
        let home = self.show(&subject.file.path);
        for FileRewrite {
            path,
            text,
            changes,
        } in &rewrite.files
        {
            let is_other_folder = Path::new(path).parent() != Path::new(&home).parent();
            let problem_at = |offset: usize| match Language::of_text(path.as_ref(), text)?.name {
                "Go" if loses_capital && is_other_folder => Some("be private to its package"),
                "Dart" if gains_underscore && *path != home && !text.contains("part ") => {
                    Some("be private to its library")
                }
                "Ruby" if loses_capital && !is_callable => Some("be no constant"),
                "TypeScript" | "JavaScript" | "Svelte" | "Astro"
                    if new.starts_with(char::is_lowercase)
                        && loses_capital
                        && is_tag(text, offset, &subject.name) =>
                {
                    Some("be read as an HTML element")
                }
                _ => None,
            };
            let mut offsets = changes.iter().map(|it| it.0.start);
            if let Some((offset, problem)) = offsets.find_map(|it| Some((it, problem_at(it)?))) {
                let line = Lines::new(text).line_at(offset);
                return Err(Error::new(
                    Kind::Conflict,
                    format!(
                        "{new} would {problem} at {path}:{line}; keep the kind of its first letter"
                    ),
                ));
            }
        }
        Ok(())
    }
}

/// Recognises `</name>`, `<name />` and `<name attribute`, which no type argument looks like.
fn is_tag(text: &str, offset: usize, name: &str) -> bool {
    let (before, after) = (
        &text[..offset],
        text.get(offset + name.len()..).unwrap_or_default(),
    );
    let opens = (before.strip_suffix('<')).is_some_and(|it| !it.ends_with(char::is_alphanumeric));
    let next = after.trim_start();
    let has_attribute = next.len() < after.len()
        && next.starts_with(|it: char| it.is_alphabetic() || it == '{')
        && !next.starts_with("extends ");
    before.ends_with("</") && next.starts_with('>')
        || opens && (next.starts_with("/>") || has_attribute)
}

/// Returns the trait of a dependency that `member` implements. rust-analyzer would rename the member
/// alone, and find no error in that.
fn foreign_trait<'a>(project: &Project, member: &'a Definition) -> Result<Option<&'a str>> {
    let block = member.outline.parent(&member.symbol);
    let block = block.filter(|it| it.kind == syntax::Kind::Impl);
    let Some(name) = block.and_then(|it| it.scope.as_deref()?.rsplit(['.', ':']).next()) else {
        return Ok(None);
    };
    let declares_it = |it: &Definition| {
        let body = &it.text[it.symbol.bytes.clone()];
        it.symbol.kind == syntax::Kind::Trait && body.contains(&member.symbol.name)
    };
    Ok((!project.definitions(name)?.found.iter().any(declares_it)).then_some(name))
}
