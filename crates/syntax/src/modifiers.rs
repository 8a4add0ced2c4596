//! Lists what precedes a symbol's name and changes how other code sees it.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::symbol::Symbol;

/// The first alternatives skip comments and strings. The group is a decorator, an attribute or a
/// keyword of visibility.
static MODIFIER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"//.*|/\*(?s:.*?)\*/|# .*|"(?:[^"\\]|\\.)*"|(@[\w.]+|#\[\s*[\w:]+|\b(?:export(?:\s+default)?|pub|public|protected|private|fileprivate|internal)\b)"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Returns a symbol's decorators and attributes without their arguments, and its visibility.
pub fn modifiers(text: &str, symbol: &Symbol) -> Vec<String> {
    let header = text.get(symbol.bytes.start..symbol.name_offset);
    let found = MODIFIER
        .captures_iter(header.unwrap_or_default())
        .filter_map(|it| it.get(1));
    let spell = |modifier: &str| match modifier.strip_prefix("#[") {
        Some(name) => vec![format!("#[{}]", name.trim())],
        None => modifier.split_whitespace().map(str::to_owned).collect(),
    };
    found.flat_map(|it| spell(it.as_str())).unique().collect()
}
