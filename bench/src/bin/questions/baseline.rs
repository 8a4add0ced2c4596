//! Plain BM25. It ranks source files with their paths counted five times, and then the functions of
//! the five best.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use syntax::{Lines, Syntax};

const PATH_WEIGHT: usize = 5;
const FILES: usize = 5;
/// A file that has no functions is cut into windows of this many lines.
const WINDOW_LINES: usize = 40;

pub struct Place {
    pub path: String,
    pub first: usize,
    pub last: usize,
}

#[derive(Default)]
struct Bag {
    counts: HashMap<String, f64>,
    length: f64,
}

pub struct Baseline {
    /// Each blob's words are counted once, under its id and its path.
    bags: HashMap<String, Bag>,
    syntax: Syntax,
}

impl Baseline {
    pub fn new() -> Self {
        Self {
            bags: HashMap::new(),
            syntax: Syntax::new(None),
        }
    }

    /// `files` maps each path to its blob's id. Returns the best files, and their best functions.
    pub fn find(
        &mut self,
        root: &Path,
        files: &BTreeMap<&str, &str>,
        query: &str,
    ) -> (Vec<String>, Vec<Place>) {
        let read = |path| {
            String::from_utf8_lossy(&std::fs::read(root.join(path)).unwrap_or_default())
                .into_owned()
        };
        let keys = Vec::from_iter(files.iter().map(|(path, blob)| format!("{blob} {path}")));
        for (key, path) in keys.iter().zip(files.keys()) {
            let count = || Bag::of(&(format!("{path} ").repeat(PATH_WEIGHT) + &read(path)));
            self.bags.entry(key.clone()).or_insert_with(count);
        }
        let query = BTreeSet::from_iter(words(query));
        let paths = Vec::from_iter(files.keys());
        let order = rank(
            &Vec::from_iter(keys.iter().map(|it| &self.bags[it])),
            &query,
        );
        let best = Vec::from_iter(order.into_iter().take(FILES).map(|it| paths[it]));
        let (mut places, mut bags) = (Vec::new(), Vec::new());
        for path in &best {
            let text = read(path);
            let lines = Lines::new(&text);
            for (first, last) in self.functions(path, &text, lines.count()) {
                places.push((path.to_string(), first, last));
                bags.push(Bag::of(lines.slice(first, last)));
            }
        }
        let order = rank(&Vec::from_iter(&bags), &query).into_iter();
        let places = order
            .map(|it| places[it].clone())
            .map(|(path, first, last)| Place { path, first, last });
        (
            best.iter().map(|it| it.to_string()).collect(),
            places.collect(),
        )
    }

    fn functions(&self, path: &str, text: &str, lines: usize) -> Vec<(usize, usize)> {
        let outline = self
            .syntax
            .outline(Path::new(path), text)
            .unwrap_or_default();
        let functions = outline.symbols().iter().filter(|it| it.kind.is_callable());
        let functions = Vec::from_iter(functions.map(|it| (it.start_line, it.end_line)));
        let windows = (1..=lines).step_by(WINDOW_LINES);
        match functions.is_empty() {
            true => windows
                .map(|it| (it, lines.min(it + WINDOW_LINES - 1)))
                .collect(),
            false => functions,
        }
    }
}

impl Bag {
    fn of(text: &str) -> Self {
        let mut bag = Self::default();
        for word in words(text) {
            *bag.counts.entry(word).or_default() += 1.0;
            bag.length += 1.0;
        }
        bag
    }
}

/// Splits at case changes, and at all that is no letter or digit.
fn words(text: &str) -> impl Iterator<Item = String> {
    let runs = text.as_bytes().split(|it| !it.is_ascii_alphanumeric());
    let parts =
        runs.flat_map(|it| it.chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase())));
    parts
        .filter(|it| it.len() > 1)
        .map(|it| String::from_utf8_lossy(it).to_ascii_lowercase())
}

/// Returns the positions of the bags, best first.
fn rank(bags: &[&Bag], query: &BTreeSet<String>) -> Vec<usize> {
    let total = bags.len() as f64;
    let average = bags.iter().map(|it| it.length).sum::<f64>() / total;
    let mut scores = vec![0.0; bags.len()];
    for word in query {
        let holders = bags.iter().enumerate();
        let holders =
            Vec::from_iter(holders.filter_map(|(at, bag)| Some((at, *bag.counts.get(word)?))));
        let rarity =
            (1.0 + (total - holders.len() as f64 + 0.5) / (holders.len() as f64 + 0.5)).ln();
        for (at, count) in holders {
            scores[at] +=
                rarity * count * 2.2 / (count + 1.2 * (0.25 + 0.75 * bags[at].length / average));
        }
    }
    let mut order = Vec::from_iter(0..bags.len());
    order.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
    order
}
