//! What every section of one `read` call needs.

use protocol::tools::{Paging, ReadArguments};
use workspace::text::LineRange;
use workspace::{Request, Result};

use super::texts::Texts;
use crate::Memory;
use crate::budget::{self, Page};

/// This much of a list's budget is kept free for the notice of a cut.
pub(super) const LIST_NOTICE_BYTES: usize = 60;

pub(super) struct Reader<'a> {
    pub request: &'a Request<'a>,
    pub memory: &'a Memory,
    pub arguments: &'a ReadArguments,
    pub texts: Texts,
}

impl Reader<'_> {
    /// Returns the entries to skip in a list, or the bytes to skip in a line that is too long to show.
    pub fn skip(&self) -> usize {
        self.arguments.skip.unwrap_or(0)
    }

    /// Returns the lines that `offset`, `end_line` and `limit` ask for, as other tools take them.
    pub fn requested_lines(&self) -> Result<Option<LineRange>> {
        let ReadArguments {
            offset,
            end_line,
            limit,
            ..
        } = *self.arguments;
        let first = offset.unwrap_or(1).max(1);
        let last = end_line.or(limit
            .filter(|&limit| limit > 0)
            .map(|limit| first.saturating_add(limit - 1)));
        (first > 1 || last.is_some())
            .then(|| LineRange::new(first, last))
            .transpose()
    }

    /// Appends the rows that `skip` and `limit` select and that fit. Returns whether they include the last.
    pub fn push_page(&self, text: &mut String, rows: &[String], budget: usize) -> bool {
        // `offset` and `limit` may be meant for a file in the same call.
        let if_alone = |number: Option<usize>| number.filter(|_| self.arguments.targets.len() == 1);
        let skip = self.arguments.skip.max(if_alone(self.arguments.offset));
        let page = Page::new(
            Paging {
                skip,
                limit: if_alone(self.arguments.limit),
                max: None,
            },
            0,
        );
        let shown = budget::push_lines(
            text,
            budget.saturating_sub(LIST_NOTICE_BYTES),
            page.select(rows),
        );
        if shown < rows.len() {
            *text += &format!(
                "[{shown} of {} shown{}]",
                rows.len(),
                page.next_call(shown, rows.len())
            );
        }
        page.skip + shown >= rows.len() && (shown > 0 || rows.is_empty())
    }
}
