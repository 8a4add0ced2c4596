//! Writes commands for a person to paste into a shell.

use std::borrow::Cow;

/// Quotes `text` as one word, unless it needs no quotes.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    let is_safe = |c: char| c.is_alphanumeric() || "_-./+@:,".contains(c);
    if text.chars().all(is_safe) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''")).into()
    }
}
