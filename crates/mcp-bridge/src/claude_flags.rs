//! Finds the rules that Claude Code was given on its command line, which are in no settings file.

use std::path::Path;

use serde_json::json;

/// Returns each `--settings` value, as an absolute path or as JSON, and `--disallowedTools` as JSON.
pub(crate) fn settings(launch: &Path) -> Vec<String> {
    let (mut settings, mut denied, mut flag) = (Vec::new(), Vec::new(), String::new());
    for word in client::parent_arguments() {
        let value = match word.split_once('=') {
            _ if !word.starts_with('-') => &word[..],
            split => {
                let (name, value) = split.unwrap_or((&word, ""));
                name.clone_into(&mut flag);
                value
            }
        };
        match flag.as_str() {
            _ if value.is_empty() => {}
            "--settings" => {
                let is_json = value.trim_start().starts_with('{');
                settings.push(if is_json {
                    value.into()
                } else {
                    launch.join(value).to_string_lossy().into()
                });
                flag.clear();
            }
            "--disallowedTools" | "--disallowed-tools" => denied.extend(split_rules(value)),
            _ => {}
        }
    }
    settings
        .extend((!denied.is_empty()).then(|| json!({"permissions": {"deny": denied}}).to_string()));
    settings
}

/// Splits a list at the commas and spaces that lie outside parentheses.
fn split_rules(list: &str) -> Vec<String> {
    let mut depth = 0;
    let rules = list.split(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0 && matches!(c, ',' | ' ')
    });
    rules
        .filter(|rule| !rule.is_empty())
        .map(str::to_owned)
        .collect()
}
