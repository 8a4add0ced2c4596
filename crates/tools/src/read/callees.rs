//! What the targets call or use, so that following code one step down takes no second turn.

use std::collections::HashSet;

use syntax::Definition;

use super::{Arguments, Passage, end_line};
use crate::document::Document;
use crate::{Call, Result, budget, code};

/// Less than a turn costs, and it leaves most of the default budget to the targets.
const DEFAULT_TOKENS: usize = 2500;
/// No one definition takes more than this share of the room.
const LARGEST_SHARE: usize = 3;
/// For the headings and the last line.
const WORDING_BYTES: usize = 220;
const MAX_NAMED: usize = 20;

#[derive(Default)]
pub(super) struct Callees {
    found: Vec<Passage>,
    /// Places only: a guess is not worth its text.
    possible: Vec<String>,
    unresolved: Vec<String>,
    /// Why some targets have none.
    notes: Vec<String>,
    has_targets: bool,
}

impl Callees {
    pub fn of(call: &Call, targets: &[&Passage]) -> Result<Self> {
        let project = code::project(call)?;
        let (mut all, mut guesses, mut seen) = (Self::default(), Vec::new(), HashSet::new());
        let mut new = |it: &Definition| {
            let passage = Passage::symbol(Document::holding(call, it), &it.outline, &it.symbol);
            let is_shown = targets.iter().any(|target| target.holds(&passage));
            (!is_shown && seen.insert(passage.place())).then_some(passage)
        };
        for target in targets {
            let (document, lines) = target.span();
            let Some(path) = document.current_path() else {
                all.notes
                    .push(format!("{} is not a current file", document.name));
                continue;
            };
            match project.callees(path, &document.text, lines) {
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

    pub fn want(&self, call: &Call, arguments: &Arguments) -> usize {
        // More than the sum, so that the largest is within its share.
        let bodies: usize = self.found.iter().map(|it| it.want(call, arguments)).sum();
        let wanted = bodies * LARGEST_SHARE + self.reserved();
        wanted.min(budget::bytes(arguments.max, DEFAULT_TOKENS))
    }

    fn reserved(&self) -> usize {
        let places = self.found.iter().map(|it| it.place().len());
        let lines = places.chain(self.possible.iter().map(String::len));
        lines.map(|it| it + 1).sum::<usize>() + self.ending().len() + WORDING_BYTES
    }

    pub fn render(&self, call: &Call, arguments: &Arguments, room: usize) -> String {
        let for_bodies = room - self.reserved().min(room / 2);
        let (mut text, mut unshown) = (String::new(), Vec::new());
        for passage in &self.found {
            let want = passage.want(call, arguments);
            if want <= room / LARGEST_SHARE && text.len() + want <= for_bodies {
                text += &passage.render(call, arguments, want);
                end_line(&mut text);
            } else {
                unshown.push(passage.place());
            }
        }
        let ending = self.ending();
        let room = room.saturating_sub(ending.len() + WORDING_BYTES / 2);
        let mut unlisted = 0;
        for (heading, places) in [("also used", &unshown), ("perhaps used", &self.possible)] {
            unlisted += places.len();
            if !places.is_empty() && text.len() < room {
                text += &format!("==> {heading}\n");
                unlisted -= budget::push_lines(&mut text, room, places);
            }
        }
        if unlisted > 0 {
            text += &format!("[{unlisted} more; raise max, or read fewer lines]\n");
        }
        text + &ending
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
