//! Every definition of a name. They are shown in full while they fit, and then by place.

use std::sync::Arc;

use syntax::{Definition, Outline, Symbol};
use workspace::{Document, Request, Result};

use super::excerpt::Excerpt;
use super::reader::Reader;
use crate::styled::Styled;
use crate::{budget, omissions};

/// Past this many, a name is so common that a list serves better than more bodies.
const MAX_IN_FULL: usize = 10;
const NOTICE_BYTES: usize = 100;

pub(super) struct Definitions {
    name: String,
    excerpts: Vec<Excerpt>,
    /// This says what could not be searched.
    caveat: Option<String>,
    /// These are the same as `excerpts`, if those lie in current files.
    pub current: Vec<Definition>,
}

impl Definitions {
    pub fn new(name: &str, excerpts: Vec<Excerpt>, caveat: Option<String>) -> Self {
        Self {
            name: name.to_owned(),
            excerpts,
            caveat,
            current: Vec::new(),
        }
    }

    pub fn in_project(request: &Request, name: &str) -> Result<Self> {
        let all = request.symbols()?.definitions(name)?;
        let omitted = request.omitted_from_definitions(&all);
        let too_common = all
            .is_partial
            .then(|| format!("{name} is so common a word that some files were left out"));
        let caveat =
            too_common.or_else(|| omissions::list(&omitted).map(|it| format!("skipped {it}")));
        if all.found.is_empty() {
            let mut error = request.unknown_name(name, &[]);
            error.message.extend(caveat.map(|it| format!("\n{it}")));
            return Err(error);
        }
        let excerpt = |it: &syntax::Definition| {
            Excerpt::whole(request.document_of(it)).symbol(&it.outline, &it.symbol)
        };
        Ok(Self {
            name: name.to_owned(),
            excerpts: all.found.iter().map(excerpt).collect(),
            caveat,
            current: all.found,
        })
    }

    pub fn in_file(
        document: &Document,
        outline: &Arc<Outline>,
        name: &str,
        symbols: &[&Symbol],
    ) -> Self {
        let whole = Excerpt::whole(document.clone());
        let excerpts = symbols.iter().map(|symbol| whole.symbol(outline, symbol));
        let definition = |symbol: &&Symbol| {
            Some(Definition {
                path: document.location.as_ref()?.path.clone(),
                text: document.text.as_arc().clone(),
                outline: outline.clone(),
                symbol: (*symbol).clone(),
            })
        };
        Self {
            name: name.to_owned(),
            excerpts: excerpts.collect(),
            caveat: None,
            current: symbols.iter().filter_map(definition).collect(),
        }
    }

    /// For a lone definition, `skip` is bytes into a long line instead.
    fn after_skip(&self, reader: &Reader) -> &[Excerpt] {
        if self.excerpts.len() == 1 {
            &self.excerpts
        } else {
            self.excerpts.get(reader.skip()..).unwrap_or_default()
        }
    }

    /// Returns the definitions that are shown whole if the budget allows.
    pub fn in_full(&self, reader: &Reader) -> &[Excerpt] {
        let excerpts = self.after_skip(reader);
        &excerpts[..excerpts.len().min(MAX_IN_FULL)]
    }

    fn comment(excerpt: &Excerpt, reader: &Reader) -> Option<Excerpt> {
        excerpt.comment().filter(|_| !reader.arguments.fold)
    }

    pub fn want(&self, reader: &Reader) -> usize {
        let full = self.in_full(reader);
        let listed = &self.after_skip(reader)[full.len()..];
        let comments = full
            .iter()
            .filter_map(|it| Self::comment(it, reader))
            .map(|it| it.want(reader));
        let bodies: usize = full.iter().map(|it| it.want(reader)).chain(comments).sum();
        bodies + self.reserved(listed)
    }

    /// Returns the bytes that it takes to list `rest` and to end the section.
    fn reserved(&self, rest: &[Excerpt]) -> usize {
        let notices = if self.excerpts.len() > 1 {
            2 * NOTICE_BYTES + self.name.len()
        } else {
            0
        };
        let places: usize = rest.iter().map(|it| it.place().len() + 1).sum();
        places + notices + self.caveat.as_ref().map_or(0, |it| it.len() + 3)
    }

    pub fn render(&self, reader: &Reader, budget: usize) -> Styled {
        let mut rest = self.after_skip(reader);
        let mut reply = Styled::default();
        for shown in 0..MAX_IN_FULL {
            let Some((excerpt, after)) = rest.split_first() else {
                break;
            };
            let left =
                budget.saturating_sub(reply.text.len() + self.reserved(after).min(budget / 2));
            let want = excerpt.want(reader);
            if want > left && shown > 0 {
                break;
            }
            let comment =
                Self::comment(excerpt, reader).filter(|it| it.want(reader) + want <= left);
            for part in comment.iter().chain([excerpt]) {
                reply.append(&Styled::with_first_line(part.render(reader, left)));
                reply.end_line();
            }
            rest = after;
        }
        let (text, total) = (&mut reply.text, self.excerpts.len());
        if !rest.is_empty() {
            *text += &format!(
                "==> {} more of the {total} definitions of {}\n",
                rest.len(),
                self.name
            );
            let budget = budget.saturating_sub(self.reserved(&[]) / 2);
            let unlisted =
                rest.len() - budget::push_lines(text, budget, rest.iter().map(Excerpt::place));
            if unlisted > 0 {
                *text += &format!(
                    "[{unlisted} not listed; qualify the name, or skip={} gets the next]\n",
                    total - unlisted
                );
            }
        } else if text.is_empty() {
            *text = format!("==> {} has only {total} definitions\n", self.name);
        }
        text.extend(self.caveat.iter().map(|caveat| format!("[{caveat}]")));
        reply
    }
}
