//! Every definition of a name: in full while they fit, and then by place.

use syntax::{Outline, Symbol};

use super::{Arguments, Passage, end_line};
use crate::document::Document;
use crate::{Call, Result, budget, code};

/// Past this many, a name is so common that a list serves better than more bodies.
const MAX_IN_FULL: usize = 10;
const NOTICE_BYTES: usize = 100;

pub(super) struct Definitions {
    name: String,
    passages: Vec<Passage>,
    /// Says what could not be searched.
    caveat: Option<String>,
}

impl Definitions {
    pub fn in_project(call: &Call, name: &str) -> Result<Self> {
        let project = code::project(call)?;
        let all = project.definitions(name)?;
        if all.found.is_empty() {
            let mut error = code::unknown_in_project(call, &project, name, &all.unparsed);
            if all.is_partial || all.unread_files > 0 {
                error.message += "\nThe name is so common that files which only seem to use it were not all parsed";
            }
            return Err(error);
        }
        let passage = |it: &syntax::Definition| {
            Passage::symbol(Document::holding(call, it), &it.outline, &it.symbol)
        };
        let too_common = (all.is_partial || all.unread_files > 0)
            .then(|| format!("{name} is so common a word that some files were left out"));
        let caveat = too_common.or_else(|| code::unparsed_notice(call, all.unparsed.iter()));
        Ok(Self {
            name: name.to_owned(),
            passages: all.found.iter().map(passage).collect(),
            caveat,
        })
    }

    pub fn in_file(
        document: &Document,
        outline: &Outline,
        name: &str,
        symbols: &[&Symbol],
    ) -> Self {
        let passages = symbols
            .iter()
            .map(|symbol| Passage::symbol(document.clone(), outline, symbol));
        Self {
            name: name.to_owned(),
            passages: passages.collect(),
            caveat: None,
        }
    }

    /// For a lone definition, `skip` is bytes into a long line instead.
    fn after_skip(&self, arguments: &Arguments) -> &[Passage] {
        if self.passages.len() == 1 {
            &self.passages
        } else {
            self.passages.get(arguments.skip..).unwrap_or_default()
        }
    }

    /// Those that are shown whole, if there is room.
    pub fn in_full(&self, arguments: &Arguments) -> &[Passage] {
        let passages = self.after_skip(arguments);
        &passages[..passages.len().min(MAX_IN_FULL)]
    }

    fn comment(passage: &Passage, arguments: &Arguments) -> Option<Passage> {
        passage.comment().filter(|_| !arguments.fold)
    }

    pub fn want(&self, call: &Call, arguments: &Arguments) -> usize {
        let full = self.in_full(arguments);
        let listed = &self.after_skip(arguments)[full.len()..];
        let comments = full
            .iter()
            .filter_map(|it| Self::comment(it, arguments))
            .map(|it| it.want(call, arguments));
        let bodies: usize = full
            .iter()
            .map(|it| it.want(call, arguments))
            .chain(comments)
            .sum();
        bodies + self.reserved(listed)
    }

    /// The bytes that it takes to list `rest` and to end the section.
    fn reserved(&self, rest: &[Passage]) -> usize {
        let notices = if self.passages.len() > 1 {
            2 * NOTICE_BYTES + self.name.len()
        } else {
            0
        };
        let places: usize = rest.iter().map(|it| it.place().len() + 1).sum();
        places + notices + self.caveat.as_ref().map_or(0, |it| it.len() + 3)
    }

    pub fn render(&self, call: &Call, arguments: &Arguments, room: usize) -> String {
        let mut rest = self.after_skip(arguments);
        let mut text = String::new();
        for shown in 0..MAX_IN_FULL {
            let Some((passage, after)) = rest.split_first() else {
                break;
            };
            let left = room.saturating_sub(text.len() + self.reserved(after).min(room / 2));
            let want = passage.want(call, arguments);
            if want > left && shown > 0 {
                break;
            }
            let comment = Self::comment(passage, arguments)
                .filter(|it| it.want(call, arguments) + want <= left);
            for part in comment.iter().chain([passage]) {
                text += &part.render(call, arguments, left);
                end_line(&mut text);
            }
            rest = after;
        }
        let total = self.passages.len();
        if !rest.is_empty() {
            text += &format!(
                "==> {} more of the {total} definitions of {}\n",
                rest.len(),
                self.name
            );
            let room = room.saturating_sub(self.reserved(&[]) / 2);
            let unlisted =
                rest.len() - budget::push_lines(&mut text, room, rest.iter().map(Passage::place));
            if unlisted > 0 {
                text += &format!(
                    "[{unlisted} not listed; qualify the name, or skip={} gets the next]\n",
                    total - unlisted
                );
            }
        } else if text.is_empty() {
            text = format!("==> {} has only {total} definitions\n", self.name);
        }
        text.extend(self.caveat.iter().map(|caveat| format!("[{caveat}]")));
        text
    }
}
