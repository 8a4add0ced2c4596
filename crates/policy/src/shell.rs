//! Writes commands for a person to paste into a shell.

use std::borrow::Cow;
use std::path::Path;

/// Quotes `text` as one word, unless it needs no quotes.
pub fn shell_word(text: &str) -> Cow<'_, str> {
    let is_safe = |c: char| c.is_alphanumeric() || "_-./+@:,".contains(c);
    if text.chars().all(is_safe) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''")).into()
    }
}

/// Returns the command that grants reading an absolute path.
pub fn allow_read_command(path: &Path) -> String {
    format!("mcp-cli allow read {}", shell_word(&path.to_string_lossy()))
}
