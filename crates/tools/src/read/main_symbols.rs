//! Picks the symbols that say most about some files.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use syntax::{Kind, Language, Origin, Outline, Symbol};
use vfs::RelPath;
use workspace::Source;

/// These bound the parsing that one map can cause.
const MAX_FILES: usize = 150;
const MAX_FILE_BYTES: u64 = 300_000;
const MAX_TOTAL_BYTES: u64 = 3_000_000;
/// A file is worth parsing when this many bytes are left for its names.
const BYTES_PER_FILE: usize = 20;
/// This keeps one row from taking all the budget that the others leave.
const MAX_NAMES_A_ROW: usize = 20;

/// The files that one row of a map represents, with their sizes.
pub(super) type Row<'a> = &'a [(RelPath, u64)];

/// Chooses each row's names, the most telling first. Together they take at most `budget` bytes.
///
/// A symbol counts for more when it is a type, when it is long, and when other files use it.
pub(super) fn choose(
    rows: &[Row],
    budget: usize,
    parse: impl FnOnce(&[&RelPath]) -> Vec<Option<Source>>,
) -> Vec<Vec<String>> {
    let files = files_to_parse(rows, MAX_FILES.min(budget / BYTES_PER_FILE));
    let (row_numbers, paths): (Vec<_>, Vec<_>) = files.into_iter().unzip();
    let parsed = row_numbers.into_iter().zip(parse(&paths));
    let sources: Vec<_> = parsed
        .filter_map(|(row, source)| Some((row, source?)))
        .collect();
    let users = users_by_word(sources.iter().map(|(_, source)| source.text.as_str()));
    let mut scored = vec![Vec::new(); rows.len()];
    for (row, Source { outline, .. }) in &sources {
        for symbol in outline
            .symbols()
            .iter()
            .filter(|symbol| is_main(outline, symbol))
        {
            let users = users.get(symbol.name.as_str()).copied().unwrap_or(1);
            scored[*row].push((score(symbol, users), &symbol.name));
        }
    }

    let mut candidates = Vec::new();
    for (row, mut names) in scored.into_iter().enumerate() {
        names.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut seen = HashSet::new();
        let distinct = names
            .into_iter()
            .filter(|(_, name)| seen.insert(*name))
            .take(MAX_NAMES_A_ROW);
        // Each further name says less about its row than the one before.
        candidates.extend(
            distinct
                .zip(1..)
                .map(|((score, name), rank)| (score / f64::from(rank).sqrt(), row, name)),
        );
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut chosen, mut spent) = (vec![Vec::new(); rows.len()], 0);
    for (_, row, name) in candidates {
        spent += name.len() + if chosen[row].is_empty() { 2 } else { 1 };
        if spent > budget {
            break;
        }
        chosen[row].push(name.clone());
    }
    chosen
}

/// Picks the largest code files of the best class that there is, spread over the rows.
fn files_to_parse<'a>(rows: &[Row<'a>], limit: usize) -> Vec<(usize, &'a RelPath)> {
    let mut files = Vec::new();
    for (row, members) in rows.iter().enumerate() {
        let mut code: Vec<_> = members
            .iter()
            .filter(|(path, size)| {
                *size <= MAX_FILE_BYTES
                    && Language::of(path.as_path()).is_some_and(Language::is_code)
            })
            .map(|(path, size)| (Origin::of(path.as_path()), Reverse(*size), path))
            .collect();
        code.sort_unstable();
        files.extend(
            code.into_iter()
                .take(limit)
                .enumerate()
                .map(|(rank, (origin, size, path))| (origin, rank, size, row, path)),
        );
    }
    files.sort_unstable();
    let best = files.first().map(|(origin, ..)| *origin);
    let mut bytes = 0;
    files.retain(|&(origin, _, Reverse(size), ..)| {
        bytes += size;
        Some(origin) == best && bytes <= MAX_TOTAL_BYTES
    });
    files
        .into_iter()
        .take(limit)
        .map(|(.., row, path)| (row, path))
        .collect()
}

fn is_main(outline: &Outline, symbol: &Symbol) -> bool {
    let is_namespace = |owner: &Symbol| owner.kind == Kind::Module && owner.name != "tests";
    (symbol.kind.is_type()
        || symbol.kind.is_callable()
        || symbol.kind == Kind::Macro && symbol.end_line > symbol.start_line)
        && outline.ancestors(symbol).all(is_namespace)
}

/// A plain word such as `get` occurs in many files whoever defines it, so its users do not count.
fn score(symbol: &Symbol, users: usize) -> f64 {
    let lines = (symbol.end_line - symbol.start_line + 1) as f64;
    let type_bonus = if symbol.kind.is_type() { 2.0 } else { 0.0 };
    let is_plain_word = symbol.name.bytes().all(|byte| byte.is_ascii_lowercase());
    let popularity = if is_plain_word {
        0.0
    } else {
        (users as f64).ln()
    };
    1.0 + type_bonus + lines.ln() + popularity
}

/// Counts the texts in which each word occurs.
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
