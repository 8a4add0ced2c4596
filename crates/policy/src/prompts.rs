//! Tells an agent's skills, subagents and commands that are only prose from those that run code.

use std::path::Path;

/// These keys of a Markdown file's front matter run code or widen permissions. They are given in
/// lower case, without hyphens or underscores.
const ACTIVE_KEYS: [&str; 6] = [
    "permission",
    "hooks",
    "mcpservers",
    "allowedtools",
    "permissionmode",
    "shell",
];

/// Whether a file in a folder of prompts can make an agent run something. `name` is folded.
pub(crate) fn may_run_code(name: &Path, content: &[u8]) -> bool {
    let is_prose = name.extension().is_some_and(|it| it == "md" || it == "txt");
    // Any other file may be a hook's definition, or a script that one calls.
    let Some(text) = str::from_utf8(content)
        .ok()
        .filter(|text| is_prose && !text.contains('\0'))
    else {
        return true;
    };
    has_inline_shell(text) || has_active_front_matter(text)
}

/// Inline shell is a command in backticks after a `!` that starts a word, or a fence marked `!`.
fn has_inline_shell(text: &str) -> bool {
    let starts_word =
        |(at, _): (usize, &str)| !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '`');
    text.match_indices("!`").any(starts_word) || text.contains("```!")
}

/// YAML has many ways to write a key, so anything but a plain, harmless one counts as active.
fn has_active_front_matter(text: &str) -> bool {
    let mut lines = text
        .trim_start_matches('\u{feff}')
        .trim_start()
        .split(['\n', '\r']);
    if !lines.next().is_some_and(|first| first.starts_with("---")) {
        return false;
    }
    let inside = lines.take_while(|line| line.trim_end() != "---");
    let meaningful =
        inside.filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    let is_nested = |index: usize, line: &str| {
        index > 0 && (line.starts_with([' ', '\t']) || line.starts_with("- "))
    };
    meaningful
        .enumerate()
        .filter(|(index, line)| !is_nested(*index, line))
        .any(|(_, line)| {
            let key = line.split_once(':').map_or("", |(key, _)| key.trim_end());
            let key = key.to_ascii_lowercase().replace(['-', '_'], "");
            key.is_empty()
                || !key.bytes().all(|it| it.is_ascii_alphanumeric())
                || ACTIVE_KEYS.contains(&key.as_str())
        })
}
