//! Draws patterns at random from the tree, so that nobody can have tuned for them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use fastrand::Rng;
use regex::{Regex, escape};

/// Draws one match of `shape` from each of `count` random files, so frequent texts are likelier.
fn draw(
    files: &[PathBuf],
    rng: &mut Rng,
    count: usize,
    shape: &str,
    mut to_pattern: impl FnMut(&str) -> String,
) -> Vec<String> {
    let shape = Regex::new(shape).unwrap();
    let mut drawn = BTreeSet::new();
    for _ in 0..count * 200 {
        let text = std::fs::read_to_string(&files[rng.usize(..files.len())]).unwrap_or_default();
        let found: Vec<_> = shape
            .find_iter(&text[..text.floor_char_boundary(256 << 10)])
            .collect();
        drawn.extend(rng.choice(found).map(|found| to_pattern(found.as_str())));
        if drawn.len() == count {
            break;
        }
    }
    let mut drawn = Vec::from_iter(drawn);
    rng.shuffle(&mut drawn);
    drawn
}

/// Draws names of several words, such as an agent looks up.
pub fn identifiers(files: &[PathBuf], rng: &mut Rng, count: usize) -> Vec<String> {
    draw(
        files,
        rng,
        count,
        r"(?-u)\b(?:[A-Za-z][A-Za-z0-9]*(?:_[A-Za-z0-9]+)+|[A-Za-z][a-z0-9]+(?:[A-Z][a-z0-9]+)+)\b",
        str::to_owned,
    )
}

/// Draws equal numbers of words, phrases, and four kinds of regex made from calls and names.
pub fn common(files: &[PathBuf], rng: &mut Rng, count: usize) -> Vec<String> {
    const NAME: &str = r"(?-u)\b[a-z]{3,}(?:_[a-z]{3,})+\b";
    let each = count / 6;
    let names = draw(files, rng, 2 * each, NAME, str::to_owned);
    [
        draw(files, rng, each, r"(?-u)\b[A-Za-z]{6,}\b", str::to_owned),
        draw(files, rng, each, r"(?-u)\b[a-z]{3,} [a-z]{3,}\b", escape),
        draw(files, rng, each, NAME, |name| format!("(?i){name}")),
        draw(files, rng, each, &format!(r"{NAME}\("), |call| {
            format!(r"\b{}.*\)", escape(call))
        }),
        draw(files, rng, each, NAME, |name| {
            format!(r"\w+{}\b", &name[name.find('_').unwrap()..])
        }),
        names.chunks(2).map(|pair| pair.join("|")).collect(),
    ]
    .concat()
}
