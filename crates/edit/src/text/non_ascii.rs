//! Keeps an edit from damaging a file whose encoding is unknown.
//!
//! ASCII means the same in every encoding that such a file may have. Any other character may not,
//! so an edit may move or remove those that the file has, but add none.

use std::collections::HashMap;

/// Whether `after` has a run of non-ASCII bytes more often than `before` does.
pub(crate) fn adds_any(before: &[u8], after: &[u8]) -> bool {
    let mut available = HashMap::<_, usize>::new();
    runs(before).for_each(|run| *available.entry(run).or_default() += 1);
    runs(after).any(|run| {
        let left = available.get_mut(run).filter(|left| **left > 0);
        left.map(|left| *left -= 1).is_none()
    })
}

/// In Shift-JIS, GBK and Big5, a character's second byte may look like a letter. So a run of odd
/// length includes such a byte after it.
fn runs(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        rest = &rest[rest.iter().position(|byte| !byte.is_ascii())?..];
        let length = rest.iter().take_while(|byte| !byte.is_ascii()).count();
        let may_go_on = length % 2 == 1 && rest.get(length).is_some_and(|next| *next >= 0x40);
        rest.split_off(..length + usize::from(may_go_on))
    })
}
