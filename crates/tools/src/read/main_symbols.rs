//! Picks the symbols that say most about some files.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use syntax::{Kind, Language, Origin, Outline, Symbol, parallel};
use vfs::RelPath;

use crate::Call;
use crate::code::Source;

/// These bound the parsing that one map can cause.
const MAX_FILES: usize = 100;
const MAX_FILE_BYTES: u64 = 512 << 10;
/// A file is worth parsing when there is this much room for its names.
const BYTES_PER_FILE: usize = 24;

/// For each file, its chosen names in order of position. Together they take at most `room` bytes.
///
/// A symbol counts for more when it is a type, when it is long, and when the other files use it.
pub(super) fn choose<'a>(
    call: &Call,
    files: impl Iterator<Item = &'a (RelPath, u64)>,
    room: usize,
) -> HashMap<RelPath, Vec<String>> {
    let mut files: Vec<_> = files
        .filter(|(path, size)| {
            *size <= MAX_FILE_BYTES && Language::of(path.as_path()).is_some_and(Language::is_code)
        })
        .collect();
    files.sort_by_key(|(path, size)| (Origin::of(path.as_path()), Reverse(*size)));
    files.truncate(MAX_FILES.min(room / BYTES_PER_FILE));
    let read = |(path, _): &&(RelPath, u64)| {
        Some((
            path.clone(),
            Source::read(call, &call.vfs.resolve_path(path.as_path()).ok()?).ok()?,
        ))
    };
    let sources: Vec<_> = parallel::map(&files, read).into_iter().flatten().collect();
    let users = users_by_word(sources.iter().map(|(_, source)| source.text.as_str()));

    let mut candidates = Vec::new();
    for (path, Source { outline, .. }) in &sources {
        let weight = if Origin::of(path.as_path()) == Origin::Source {
            1.0
        } else {
            0.3
        };
        let main = outline
            .symbols()
            .iter()
            .filter(|symbol| is_main(outline, symbol));
        let mut scored: Vec<_> = main
            .map(|it| {
                (
                    score(it, users.get(it.name.as_str()).copied().unwrap_or(1)),
                    it,
                )
            })
            .collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut named = HashSet::new();
        scored.retain(|(_, symbol)| named.insert(&symbol.name));
        // Each further name says less about its file than the one before.
        candidates.extend(scored.into_iter().zip(1..).map(|((score, symbol), rank)| {
            (weight * score / f64::from(rank).sqrt(), path, symbol)
        }));
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut spent = sources.len();
    let fits = |(_, _, symbol): &&(f64, &RelPath, &Symbol)| {
        spent += symbol.name.len() + 1;
        spent <= room
    };
    candidates.truncate(candidates.iter().take_while(fits).count());
    candidates.sort_by_key(|(_, _, symbol)| symbol.start_line);
    let mut chosen: HashMap<_, Vec<_>> = HashMap::new();
    for (_, path, symbol) in candidates {
        chosen
            .entry(path.clone())
            .or_default()
            .push(symbol.name.clone());
    }
    chosen
}

fn is_main(outline: &Outline, symbol: &Symbol) -> bool {
    let is_namespace = |owner: &Symbol| owner.kind == Kind::Module && owner.name != "tests";
    (symbol.kind.is_type()
        || symbol.kind.is_callable()
        || symbol.kind == Kind::Macro && symbol.end_line > symbol.start_line)
        && outline.ancestors(symbol).all(is_namespace)
}

fn score(symbol: &Symbol, users: usize) -> f64 {
    let lines = (symbol.end_line - symbol.start_line + 1) as f64;
    let type_bonus = if symbol.kind.is_type() { 2.0 } else { 0.0 };
    1.0 + type_bonus + lines.ln() / 2.0 + 2.0 * (users as f64).ln()
}

/// In how many of the texts each word stands.
fn users_by_word<'a>(texts: impl Iterator<Item = &'a str>) -> HashMap<&'a str, usize> {
    let mut users = HashMap::new();
    for text in texts {
        let words: HashSet<_> = text
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|word| word.len() > 2)
            .collect();
        for word in words {
            *users.entry(word).or_default() += 1;
        }
    }
    users
}
