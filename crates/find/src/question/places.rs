//! The places that a question names: paths, stack frames and dotted modules.

use std::sync::LazyLock;

use regex::Regex;

use crate::role::folders_and_module;
use crate::terms::{Term, identifiers, tokenize};

const MAX_PLACES: usize = 256;

/// Matches a path or a qualified name, and then a line number as stack traces and links give it.
static PLACE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?-u)([\w-]+(?:(?:[./\\]|::)[\w-]+)+)(?:(?:", line |:|#L|\(| line )(\d+))?"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Matches the start of `fix(parser): …`, or of `net/http: …`.
static TOPIC: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?-u)^(?:\w+\(([\w/., -]+)\)!?|([\w/., -]{2,30})):(?:\s|$)";
    Regex::new(pattern).expect("the pattern is valid")
});
/// A prefix that ends like this says what kind of text follows, and not what it is about.
const LABELS: [&str; 9] = [
    "bug",
    "error",
    "exception",
    "fatal",
    "feat",
    "fix",
    "panic",
    "question",
    "warning",
];

pub(crate) struct Place {
    /// The folders and then the module, such as `["a", "b"]` for `a/b.py` or `a.b`.
    pub parts: Vec<String>,
    /// The file's name, unless only a module was named.
    pub file_name: Option<String>,
    pub line: Option<usize>,
    /// The other identifiers on the line, which in a stack frame include the function.
    pub names: Vec<String>,
    /// This is 1 for the innermost frame, and less for each one further out.
    pub weight: f32,
}

pub(super) fn places(text: &str) -> Vec<Place> {
    let mut places = Vec::new();
    for line in text.lines() {
        for found in PLACE
            .captures_iter(line)
            .take(MAX_PLACES - places.len().min(MAX_PLACES))
        {
            let path = found[1].replace('\\', "/");
            let (folders, module) = folders_and_module(path.as_bytes());
            let parts = folders.split(|it| *it == b'/').chain([module]);
            let after = &line[found.get_match().end()..];
            let before = &line[..found.get_match().start()];
            let names = [before, after].map(|it| identifiers(it.as_bytes()).map(|at| &it[at]));
            places.push(Place {
                parts: parts.map(|it| String::from_utf8_lossy(it).into()).collect(),
                file_name: path.rsplit('/').next().map(str::to_owned),
                line: found.get(2).and_then(|it| it.as_str().parse().ok()),
                names: names
                    .into_iter()
                    .flatten()
                    .take(16)
                    .map(str::to_owned)
                    .collect(),
                weight: 1.0,
            });
            let parts = Vec::from_iter(path.split(['.', ':', '/']).filter(|it| !it.is_empty()));
            places.extend((2..=parts.len().min(12)).map(|length| Place {
                parts: parts[..length].iter().map(|it| it.to_string()).collect(),
                file_name: None,
                line: None,
                names: Vec::from_iter(parts[length..].iter().take(2).map(|it| it.to_string())),
                weight: 1.0,
            }));
        }
    }
    weigh_frames(text, &mut places);
    places
}

/// Returns the words of the prefix by which a title names its part of the project.
pub(super) fn topics(title: &str) -> Vec<Term> {
    let is_topic = |it: &regex::Match| {
        let lower = it.as_str().to_ascii_lowercase();
        !LABELS.iter().any(|label| lower.ends_with(label))
    };
    let found = TOPIC.captures(title);
    let prefix = found.and_then(|it| it.get(1).or(it.get(2).filter(is_topic)));
    let mut terms = Vec::new();
    tokenize(prefix.map_or("", |it| it.as_str()).as_bytes(), |token| {
        terms.extend((!token.is_compound).then_some(token.term));
    });
    terms
}

/// Python prints the innermost frame last, and other languages print it first.
fn weigh_frames(text: &str, places: &mut [Place]) {
    let is_frame = |it: &&mut Place| {
        it.file_name.is_some() && (it.line.is_some() || it.names.iter().any(|it| it == "in"))
    };
    let mut frames = Vec::from_iter(places.iter_mut().filter(is_frame));
    if text.contains("most recent call last") || text.contains(".py") {
        frames.reverse();
    }
    for (depth, frame) in frames.into_iter().enumerate() {
        frame.weight = 1.0 / (1.0 + depth as f32).sqrt();
    }
}

impl Place {
    /// Counts the parts, from the last, that agree with `path`. It is 0 if this is another file.
    pub fn agreement(&self, path: &[u8]) -> usize {
        let (folders, module) = folders_and_module(path);
        let own = std::iter::once(module).chain(folders.rsplit(|it| *it == b'/'));
        let pairs = own.zip(self.parts.iter().rev());
        let agreed = pairs.take_while(|(a, b)| *a == b.as_bytes()).count();
        let is_named = match &self.file_name {
            Some(name) => path.rsplit(|it| *it == b'/').next() == Some(name.as_bytes()),
            None => agreed >= 2,
        };
        if is_named { agreed } else { 0 }
    }
}
