//! Who uses the symbols that hold the hits, so that following code one step up takes no second turn.

use crate::{Call, Result, code};

const MAX_SYMBOLS: usize = 8;
/// Room for a heading, a few lines and the totals.
const MIN_BYTES: usize = 700;
const MAX_NAMED: usize = 10;

/// A section for each of `holders`, which are `path#symbol` targets, within about `room` bytes.
pub(super) fn text(call: &Call, holders: &[String], mut room: usize) -> Result<String> {
    if holders.is_empty() {
        return Ok("\nno callers: no hit shown is inside a symbol of a current file".to_owned());
    }
    let (followed, rest) = holders.split_at(
        holders
            .len()
            .min(MAX_SYMBOLS)
            .min((room / MIN_BYTES).max(1)),
    );
    let mut text = String::new();
    for (done, holder) in followed.iter().enumerate() {
        let share = room / (followed.len() - done);
        let uses = code::references_within(call, holder, share.saturating_sub(MIN_BYTES / 2));
        call.check_cancelled()?;
        let section = format!(
            "\n==> uses of {holder}\n{}",
            uses.unwrap_or_else(|error| error.message)
        );
        room = room.saturating_sub(section.len());
        text += &section;
    }
    if !rest.is_empty() {
        let named = rest[..rest.len().min(MAX_NAMED)].join(", ");
        let more = if rest.len() > MAX_NAMED { ", …" } else { "" };
        text += &format!(
            "\n[callers of {} of {} symbols; code with op=refs gets those of {named}{more}]",
            followed.len(),
            holders.len()
        );
    }
    Ok(text)
}
