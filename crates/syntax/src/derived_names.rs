//! The names that a language makes out of a symbol's own, such as Svelte's `$store`.

use std::path::Path;

use heck::{ToKebabCase, ToLowerCamelCase, ToUpperCamelCase};

use crate::language::Language;

pub struct Derivation {
    /// The languages that define the symbol, and the one that has the derived name.
    from: &'static [&'static str],
    within: &'static str,
    derive: fn(&str) -> Option<String>,
    /// Tells from the text that starts with the derived name, in a file that uses the symbol, whether
    /// it can mean nothing else.
    pub(crate) is_certain: Option<fn(&str) -> bool>,
}

const SCRIPTS: &[&str] = &["TypeScript", "JavaScript", "Vue", "Svelte"];

const fn possible(
    from: &'static [&'static str],
    within: &'static str,
    derive: fn(&str) -> Option<String>,
) -> Derivation {
    Derivation {
        from,
        within,
        derive,
        is_certain: None,
    }
}

static DERIVATIONS: &[Derivation] = &[
    Derivation {
        is_certain: Some(is_store),
        ..possible(SCRIPTS, "Svelte", |it| Some(format!("${it}")))
    },
    // This is the start of the setter `name_=`.
    Derivation {
        is_certain: Some(|_| true),
        ..possible(&["Scala"], "Scala", |it| Some(format!("{it}_")))
    },
    possible(SCRIPTS, "Vue", |it| {
        Some(it.to_kebab_case()).filter(|it| it.contains('-'))
    }),
    possible(&["Swift"], "Swift", |it| Some(format!("_{it}"))),
    possible(&["C#"], "C#", |it| {
        Some(it.strip_suffix("Attribute")?.into())
    }),
    possible(&["Kotlin"], "Java", |it| {
        Some(format!("get{}", it.to_upper_camel_case()))
    }),
    possible(&["Kotlin"], "Java", |it| {
        Some(format!("set{}", it.to_upper_camel_case()))
    }),
    possible(&["Java"], "Kotlin", |it| {
        Some(
            it.strip_prefix("get")
                .or(it.strip_prefix("set"))?
                .to_lower_camel_case(),
        )
    }),
    // These are RSpec's matchers.
    possible(&["Ruby"], "Ruby", |it| {
        let predicate = it.strip_suffix('?')?;
        Some(match predicate.strip_prefix("has_") {
            Some(rest) => format!("have_{rest}"),
            None => format!("be_{predicate}"),
        })
    }),
    // Sass takes `-` and `_` for the same letter.
    possible(&["CSS"], "CSS", |it| {
        Some(it.replace('-', "_")).filter(|it| !it.starts_with('_'))
    }),
    possible(&["CSS"], "CSS", |it| Some(it.replace('_', "-"))),
];

/// Svelte's runes look like stores, but are always called, as in `$state(0)` and `$state.raw(0)`.
fn is_store(text: &str) -> bool {
    const RUNES: [&str; 7] = [
        "$bindable",
        "$derived",
        "$effect",
        "$host",
        "$inspect",
        "$props",
        "$state",
    ];
    let rest = text[1..].trim_start_matches(|it: char| it.is_alphanumeric() || it == '.');
    let name = text[..text.len() - rest.len()]
        .split('.')
        .next()
        .unwrap_or_default();
    !(RUNES.contains(&name) && rest.starts_with(['(', '<']))
}

impl Derivation {
    /// Lists the ways in which other code may spell a symbol of `language`.
    pub fn of(language: &Language) -> impl Iterator<Item = &'static Self> {
        DERIVATIONS
            .iter()
            .filter(|it| it.from.contains(&language.name))
    }

    pub fn applies_in(&self, path: &Path) -> bool {
        Language::of(path).is_some_and(|it| it.name == self.within)
    }

    pub fn apply(&self, name: &str) -> Option<String> {
        (self.derive)(name).filter(|it| !it.is_empty() && it != name)
    }
}
