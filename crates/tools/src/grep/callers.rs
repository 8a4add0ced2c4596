//! Adds the uses of the symbols around the hits, so that following code one step up takes no second turn.

use workspace::text::abridged_list;
use workspace::{Request, Result};

use crate::budget::Page;
use crate::code::references;
use crate::styled::Styled;

const MAX_SYMBOLS: usize = 8;
/// This holds a heading, a few lines and the totals.
const MIN_BYTES: usize = 700;
const MAX_NAMED: usize = 10;

/// Gives a section for each of `symbols`, which are `path#symbol` targets, within about `budget` bytes.
pub(super) fn text(request: &Request, symbols: &[String], budget: usize) -> Result<Styled> {
    if symbols.is_empty() {
        return Ok(
            "\ncallers were not looked for: no hit shown is inside a symbol of a current file"
                .to_owned()
                .into(),
        );
    }
    let affordable = (budget / MIN_BYTES).clamp(1, MAX_SYMBOLS);
    let (followed, rest) = symbols.split_at(symbols.len().min(affordable));
    let mut reply = Styled::default();
    for (done, symbol) in followed.iter().enumerate() {
        let share = budget.saturating_sub(reply.text.len()) / (followed.len() - done);
        let page = Page {
            skip: 0,
            limit: usize::MAX,
            budget: share.saturating_sub(MIN_BYTES / 2),
        };
        let uses = references::text(request, symbol, page, "code with op=refs, this target and ");
        request.check_cancelled()?;
        reply.text.push('\n');
        reply.append(&Styled::headed(&format!("==> uses of {symbol}")));
        reply.append(&uses.unwrap_or_else(|error| error.message.into()));
    }
    if !rest.is_empty() {
        let (shown, total, named) = (
            followed.len(),
            symbols.len(),
            abridged_list(rest.iter().cloned(), MAX_NAMED),
        );
        reply.text += &format!(
            "\n[callers of {shown} of {total} symbols; code with op=refs gets those of {named}]"
        );
    }
    Ok(reply)
}
