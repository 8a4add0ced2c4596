//! Adds what the targets call or use, so that following code one step down takes no second turn.

use std::collections::HashSet;

use syntax::Definition;
use workspace::{Request, Result};

use super::excerpt::Excerpt;
use super::reader::Reader;
use crate::budget;
use crate::styled::Styled;

/// This is less than a turn costs, and leaves most of the default budget to the targets.
const DEFAULT_TOKENS: usize = 2500;
/// No one definition takes more than one part in this many of the budget.
const LARGEST_SHARE: usize = 3;
/// The headings and the last line take at most this.
const WORDING_BYTES: usize = 220;
const MAX_NAMED: usize = 20;

#[derive(Default)]
pub(super) struct Callees {
    found: Vec<Excerpt>,
    /// These are only places, since a guess is not worth its text.
    possible: Vec<String>,
    unresolved: Vec<String>,
    /// These say why some targets have no callees.
    notes: Vec<String>,
    has_targets: bool,
}

impl Callees {
    pub fn of(request: &Request, targets: &[&Excerpt]) -> Result<Self> {
        let project = request.symbols()?;
        let (mut all, mut guesses, mut seen) = (Self::default(), Vec::new(), HashSet::new());
        let mut new = |it: &Definition| {
            let excerpt = Excerpt::whole(request.document_of(it)).symbol(&it.outline, &it.symbol);
            let is_shown = targets.iter().any(|target| target.contains(&excerpt));
            (!is_shown && seen.insert(excerpt.place())).then_some(excerpt)
        };
        for target in targets {
            let (document, lines) = target.span();
            let Some(path) = document.location.as_ref().map(|it| &it.path) else {
                all.notes
                    .push(format!("{} is not a current file", document.name));
                continue;
            };
            match project.callees(path, document.text.as_arc(), lines) {
                Ok(callees) => {
                    all.found.extend(callees.found.iter().filter_map(&mut new));
                    all.unresolved.extend(callees.unresolved);
                    guesses.extend(callees.possible);
                }
                Err(syntax::ProjectError::Parse { source, .. }) => {
                    all.notes
                        .push(format!("no symbols for {}: {source}", document.name));
                }
                Err(error) => return Err(error.into()),
            }
        }
        all.possible = guesses
            .iter()
            .filter_map(new)
            .map(|it| it.place())
            .collect();
        all.unresolved.sort();
        all.unresolved.dedup();
        all.notes.dedup();
        all.has_targets = !targets.is_empty();
        Ok(all)
    }

    pub fn want(&self, reader: &Reader) -> usize {
        // This asks for more than the sum, so that the largest is within its share.
        let bodies: usize = self.found.iter().map(|it| it.want(reader)).sum();
        let wanted = bodies * LARGEST_SHARE + self.reserved();
        wanted.min(budget::bytes(reader.arguments.max, DEFAULT_TOKENS))
    }

    fn reserved(&self) -> usize {
        let places = self.found.iter().map(|it| it.place().len());
        let lines = places.chain(self.possible.iter().map(String::len));
        lines.map(|it| it + 1).sum::<usize>() + self.ending().len() + WORDING_BYTES
    }

    pub fn render(&self, reader: &Reader, budget: usize) -> Styled {
        let for_bodies = budget - self.reserved().min(budget / 2);
        let (mut reply, mut unshown) = (Styled::default(), Vec::new());
        for excerpt in &self.found {
            let want = excerpt.want(reader);
            if want <= budget / LARGEST_SHARE && reply.text.len() + want <= for_bodies {
                reply.append(&Styled::with_first_line(excerpt.render(reader, want)));
                reply.end_line();
            } else {
                unshown.push(excerpt.place());
            }
        }
        let ending = self.ending();
        let budget = budget.saturating_sub(ending.len() + WORDING_BYTES / 2);
        let mut unlisted = 0;
        for (heading, places) in [("also used", &unshown), ("perhaps used", &self.possible)] {
            unlisted += places.len();
            if !places.is_empty() && reply.text.len() < budget {
                reply.append(&Styled::headed(&format!("==> {heading}")));
                unlisted -= budget::push_lines(&mut reply.text, budget, places);
            }
        }
        if unlisted > 0 {
            reply.text += &format!("[{unlisted} more; raise max, or read fewer lines]\n");
        }
        reply.text += &ending;
        reply
    }

    fn ending(&self) -> String {
        if !self.has_targets {
            return "[callees need a file, a range or a symbol]".to_owned();
        }
        let is_empty = self.found.is_empty() && self.possible.is_empty();
        let mut parts = vec![match is_empty && self.unresolved.is_empty() {
            true => "no other callees were found by name, which misses aliases".to_owned(),
            false => "callees are matched by name, not by type".to_owned(),
        }];
        if !self.unresolved.is_empty() {
            let named = &self.unresolved[..self.unresolved.len().min(MAX_NAMED)];
            let more = match self.unresolved.len() - named.len() {
                0 => String::new(),
                more => format!(" and {more} more"),
            };
            parts.push(format!("left out: #{}{more}", named.join(", #")));
        }
        parts.extend(self.notes.iter().take(3).cloned());
        format!("[{}]", parts.join("; "))
    }
}
