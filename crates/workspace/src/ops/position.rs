//! Reads a target that points at names in a file: `a.rs:12`, `a.rs:12:5`, `a.rs:12:name`.

use std::sync::Arc;

use syntax::{Lines, Project, Spelling, Word};
use vfs::Location;

use super::target::{Part, Target};
use crate::text::{LineRange, abridged_list, line_count};
use crate::{Error, Kind, Request, Result};

const LISTED_NAMES: usize = 12;

/// Some names in the current text of a file.
pub(super) struct Position {
    pub file: Location,
    pub text: Arc<str>,
    pub line: usize,
    /// There is at least one. A column or a name in the target leaves exactly one.
    pub words: Vec<Word>,
}

impl Request<'_> {
    pub(super) fn text_of(&self, file: &Location) -> Result<Arc<str>> {
        let bytes = self.read_file(file)?.bytes;
        if vfs::text::looks_binary(&bytes) {
            let message = format!("{} is a binary file", self.show(&file.path));
            return Err(Error::new(Kind::NotText, message));
        }
        Ok(vfs::text::decode(&bytes).text.into())
    }

    /// Returns `None` for a target of any other form.
    pub(super) fn position(&self, project: &Project, target: &str) -> Result<Option<Position>> {
        let lines_of = |target: &str| match self.target(target)? {
            Target::Path {
                location,
                rev: None,
                part: Some(Part::Lines(lines)),
            } => Ok::<_, Error>(Some((location, lines))),
            _ => Ok(None),
        };
        let is_on_line = |(rest, _): &(&str, &str)| {
            let line = rest.rsplit_once(':').map(|it| it.1);
            line.is_some_and(|it| it.parse::<usize>().is_ok())
        };
        let (place, choice) = match target.rsplit_once([':', '#']).filter(is_on_line) {
            Some((place, choice)) if !choice.is_empty() => (lines_of(place)?, Some(choice)),
            _ => (lines_of(target)?, None),
        };
        let Some((file, lines)) = place else {
            return Ok(None);
        };
        let (text, name) = (self.text_of(&file)?, self.show(&file.path));
        let LineRange { first, last } = lines.within(line_count(&text), &name)?;
        let index = Lines::new(&text);
        let bytes = index.start_of(first)..index.start_of(last + 1).max(index.start_of(first));
        let mut words = project.words(&file.path, &text, bytes.clone());
        let spelling = Spelling::of_text(file.path.as_path(), &text);
        let is_name =
            |it: &Word| it.is_code && (it.receiver.is_some() || !spelling.is_keyword(&it.name));
        let chosen = choice.and_then(|choice| match choice.parse::<usize>() {
            Ok(column) => {
                let mut characters = text[bytes.clone()].char_indices();
                let offset = bytes.start + characters.nth(column.saturating_sub(1))?.0;
                // A column on a keyword, a space or a bracket means the next name.
                let is_at = |it: &&Word| (it.offset..=it.range().end).contains(&offset);
                let at = words
                    .iter()
                    .filter(is_at)
                    .find(|it| !spelling.is_keyword(&it.name));
                at.or_else(|| {
                    words
                        .iter()
                        .find(|it| is_name(it) && it.range().end > offset)
                })
            }
            Err(_) => {
                let mut named = words.iter().filter(|it| it.name == choice);
                named.clone().find(|it| it.is_code).or(named.next())
            }
        });
        let chosen = chosen.cloned();
        words.retain(is_name);
        let problem = match (choice, chosen) {
            (_, Some(chosen)) => {
                words = vec![chosen];
                None
            }
            _ if words.is_empty() => Some(format!(
                "{name}:{first} has no name outside comments and strings"
            )),
            (Some(_), None) => Some(format!(
                "no name is at {target}. That line has {}",
                self.word_targets(&file, &text, &words)
            )),
            (None, None) => None,
        };
        match problem {
            Some(message) => Err(Error::new(Kind::NotFound, message)),
            None => Ok(Some(Position {
                file,
                text: text.clone(),
                line: first,
                words,
            })),
        }
    }

    /// Lists names, each with the target that points at it.
    pub(super) fn word_targets(&self, file: &Location, text: &str, words: &[Word]) -> String {
        let (lines, path) = (Lines::new(text), self.show(&file.path));
        let target = |word: &Word| {
            let line = lines.line_at(word.offset);
            let column = text[lines.start_of(line)..word.offset].chars().count() + 1;
            format!("{path}:{line}:{column} ({})", word.name)
        };
        abridged_list(words.iter().map(target), LISTED_NAMES)
    }
}
