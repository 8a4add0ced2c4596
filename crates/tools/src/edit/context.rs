//! Tells the engine where symbols are, and refuses to let an agent replace lines blind.

use std::cell::RefCell;
use std::ops::Range;

use edit::{Context, Error, Lines, Part, Result};
use vfs::Location;

use crate::seen::{Named, Verdict};
use crate::{Call, Kind, code};

pub(super) struct Knowledge<'a> {
    call: &'a Call<'a>,
    guarded: bool,
    renumbered: RefCell<Vec<String>>,
}

impl<'a> Knowledge<'a> {
    pub fn new(call: &'a Call<'a>, guarded: bool) -> Self {
        Self {
            call,
            guarded,
            renumbered: RefCell::default(),
        }
    }

    pub fn into_renumbered(self) -> Vec<String> {
        self.renumbered.into_inner()
    }
}

impl Context for Knowledge<'_> {
    fn symbol(&self, file: &Location, text: &str, name: &str) -> Result<Range<usize>> {
        let find = || {
            let outline = code::outline(self.call, &file.path, text)?;
            Ok(
                code::select_one(&outline, &self.call.show(&file.path), name)?
                    .bytes
                    .clone(),
            )
        };
        find().map_err(|crate::Error { kind, message }| Error::Symbol {
            message,
            ambiguous: kind == Kind::Ambiguous,
        })
    }

    fn may_replace(
        &self,
        file: &Location,
        text: &str,
        part: &Part,
        lines: Range<usize>,
    ) -> Result<()> {
        if !self.guarded {
            return Ok(());
        }
        let path = self.call.show(&file.path);
        let (named, target) = match part {
            Part::Whole => (Named::WholeFile, path.clone()),
            Part::Lines(_) => (
                Named::ByNumber,
                format!("{path}:{}", span(lines.start + 1, lines.end)),
            ),
            Part::Symbol(name) => (Named::ByContent, format!("{path}#{name}")),
        };
        match self
            .call
            .session
            .seen
            .check(file, text, lines.clone(), named)
        {
            Verdict::Seen => Ok(()),
            Verdict::Renumbered => {
                let all = Lines::new(text);
                let quote = |index| all.body(index).trim().chars().take(60).collect::<String>();
                let last = if lines.len() > 1 {
                    format!(" to `{}`", quote(lines.end - 1))
                } else {
                    String::new()
                };
                self.renumbered.borrow_mut().push(format!(
                    "{target} was `{}`{last}, as numbered after your last edit",
                    quote(lines.start)
                ));
                Ok(())
            }
            Verdict::Unseen(unseen) => Err(Error::Conflict(format!(
                "{target} has lines that you have not been shown; read {path}:{} first, or quote the text as `old`",
                span(*unseen.start(), *unseen.end())
            ).into())),
            Verdict::Changed(excerpt) => Err(Error::Conflict(format!(
                "{target} changed since you read it; read it again, or quote the text as `old`. What changed:{excerpt}"
            ).into())),
        }
    }
}

/// `10` or `10-40`.
pub(super) fn span(first: usize, last: usize) -> String {
    if first == last {
        first.to_string()
    } else {
        format!("{first}-{last}")
    }
}
