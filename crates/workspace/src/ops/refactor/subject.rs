//! Finds the name that a rename's target points at.

use std::sync::Arc;

use syntax::{Definition, Language, Name, Outline, Project, Symbol, Word};
use vfs::Location;

use crate::ops::position::Position;
use crate::ops::symbols::{find_symbols, select_symbol};
use crate::{Error, Kind, Request, Result};

pub(super) struct Subject {
    pub file: Location,
    pub text: Arc<str>,
    pub offset: usize,
    pub name: String,
    /// A field, a parameter and a local variable are no symbols.
    pub definition: Option<Definition>,
    /// The name belongs to a type.
    pub is_member: bool,
}

impl Subject {
    /// A name that is no symbol may be a field, unless it is a parameter or a local variable.
    pub fn may_be_member(&self, project: &Project) -> bool {
        // The method of an object literal belongs to no type, but may have to match one.
        if let Some(Definition { symbol, .. }) = &self.definition {
            return self.is_member
                || symbol.parent.is_some()
                || symbol.kind == syntax::Kind::Method;
        }
        let mut found = project.occurrences_in(&self.file.path, self.text.clone(), &self.name);
        found.drop_locals();
        found.words.iter().any(|it| it.offset == self.offset)
    }
}

impl Request<'_> {
    /// Takes `a.rs#name`, `#name`, `a.rs#Type.field`, `a.rs#function.variable` or a position.
    pub(super) fn subject(&self, project: &Project, target: &str) -> Result<Subject> {
        if let Some(position) = self.position(project, target)? {
            return self.subject_at(position);
        }
        let (file, name) = self.named_symbol(target)?.ok_or_else(|| {
            Error::bad_params(format!(
                "{target} is no symbol. rename takes path#name or path:line:column, and `to` moves a file"
            ))
        })?;
        let (text, shown) = (self.text_of(&file)?, self.show(&file.path));
        let outline = self.outline(&file.path, &text)?;
        if let Err(unknown) = find_symbols(&outline, &shown, &name) {
            let (owner, word) =
                inner_name(project, &file, &text, &outline, &name).ok_or(unknown)?;
            return Ok(Subject {
                is_member: !owner.kind.is_callable(),
                offset: word.offset,
                name: word.name,
                definition: None,
                file,
                text,
            });
        }
        let all = outline.select(&name);
        let symbol = match all[..] {
            // A property's getter and setter share a name.
            [first, _, ..] if is_one_symbol(&file, &outline, &all) => &Symbol {
                arity: None,
                ..first.clone()
            },
            _ => select_symbol(&outline, &shown, &name)?,
        };
        self.subject_of(file, text, &outline, symbol)
    }

    fn subject_at(&self, position: Position) -> Result<Subject> {
        let Position {
            file, text, words, ..
        } = position;
        let outline = self.outline(&file.path, &text).unwrap_or_default();
        let named = |word: &Word| {
            let mut symbols = outline.symbols().iter();
            symbols
                .find(|it| (it.name_offset..it.name_offset + it.name.len()).contains(&word.offset))
        };
        match (words.iter().find_map(named), &words[..]) {
            (Some(symbol), _) => self.subject_of(file, text, &outline, symbol),
            (None, [word]) if word.is_code => Ok(Subject {
                is_member: word.receiver.is_some(),
                offset: word.offset,
                name: word.name.clone(),
                definition: None,
                file,
                text,
            }),
            (None, [word]) => Err(Error::bad_params(format!(
                "that {} is in a comment or a string; change it with old and new",
                word.name
            ))),
            (None, _) => {
                let choices = self.word_targets(&file, &text, &words);
                let message = format!("that line has several names. Name one: {choices}");
                Err(Error::new(Kind::Ambiguous, message))
            }
        }
    }

    fn subject_of(
        &self,
        file: Location,
        text: Arc<str>,
        outline: &Arc<Outline>,
        symbol: &Symbol,
    ) -> Result<Subject> {
        let is_code = Language::of(file.path.as_path()).is_none_or(Language::is_code);
        let is_written = text
            .get(symbol.name_offset..)
            .is_some_and(|it| it.starts_with(&symbol.name));
        if !is_code || !is_written || symbol.kind == syntax::Kind::Test {
            return Err(Error::bad_params(format!(
                "{} is not a name in code; change it with old and new",
                symbol.name
            )));
        }
        let definition = Definition {
            path: file.path.clone(),
            text: text.clone(),
            outline: outline.clone(),
            symbol: symbol.clone(),
        };
        Ok(Subject {
            is_member: definition.is_member(),
            offset: symbol.name_offset,
            name: symbol.name.clone(),
            definition: Some(definition),
            file,
            text,
        })
    }
}

/// In any other language, definitions of one name are overloads, which are renamed one by one.
fn is_one_symbol(file: &Location, outline: &Outline, symbols: &[&Symbol]) -> bool {
    let language = Language::of(&file.real).map_or("", |it| it.name);
    let name = |it: &Symbol| outline.qualified_name(it);
    ["Python", "TypeScript", "JavaScript", "Elixir"].contains(&language)
        && symbols.iter().all(|it| name(it) == name(symbols[0]))
}

/// Finds a field of a type, or a parameter or a variable of a function, given as `Owner.name`.
fn inner_name<'a>(
    project: &Project,
    file: &Location,
    text: &Arc<str>,
    outline: &'a Outline,
    name: &str,
) -> Option<(&'a Symbol, Word)> {
    let name = Name::new(name);
    let owners = Some(name.qualifiers.join(".")).filter(|it| !it.is_empty())?;
    let [owner] = outline.select(&owners)[..] else {
        return None;
    };
    let mut words = project
        .occurrences_in(&file.path, text.clone(), name.last)
        .words;
    words.retain(|it| it.is_code && owner.bytes.contains(&it.offset));
    let is_direct = |word: &&Word| {
        let innermost = outline.innermost_at(word.offset);
        word.receiver.is_none() && innermost == Some(owner)
    };
    let on_self = || {
        words
            .iter()
            .find(|it| it.is_on_self() && !owner.kind.is_callable())
    };
    Some((
        owner,
        words.iter().find(is_direct).or_else(on_self)?.clone(),
    ))
}
