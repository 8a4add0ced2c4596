//! The last stage: outlines the best files, and ranks their symbols.

use std::sync::Arc;

use foldhash::HashMap;
use syntax::{Kind, Outline, Symbol, Syntax};

use crate::candidates::{Candidates, prior};
use crate::chunks::{Chunk, chunks};
use crate::files::{File, Text};
use crate::headers::defined_name;
use crate::question::Question;
use crate::role::Role;
use crate::scoring::{normalize, weigh};
use crate::terms::tokenize;

/// The evidence for a chunk, in the order of [`Scorer::signals`].
type Signals = [f32; 11];

const WEIGHTS: Signals = [1.3, 1.3, 0.5, 1.0, 1.3, 1.3, 0.8, 1.2, 2.8, 0.8, 0.7];
/// This many of the signals are sums over terms, which are scaled by the best chunk's.
const SUMS: usize = 8;
/// A chunk is a hit only by its text, its name or a frame, and not by its neighbours.
const OWN_EVIDENCE: [usize; 4] = [0, 5, 6, 8];
/// How much of its file's score a chunk gets.
const FILE_WEIGHT: f32 = 0.7;

/// Lines that may answer the question: a symbol, a part of a long one, or a window of other text.
pub struct Hit {
    pub file: Arc<Text>,
    pub outline: Option<Arc<Outline>>,
    symbol: Option<usize>,
    /// A symbol's lines start with the comment above it.
    pub start_line: usize,
    pub end_line: usize,
    /// The estimated chance that these are the lines meant, if any of the hits is.
    pub score: f32,
}

impl Hit {
    /// Returns the symbol that the lines are, or are part of.
    pub fn symbol(&self) -> Option<&Symbol> {
        self.outline.as_ref()?.symbols().get(self.symbol?)
    }

    /// Returns the symbol's name, as a target gives it after `#`.
    pub fn name(&self) -> Option<String> {
        Some(self.outline.as_ref()?.qualified_name(self.symbol()?))
    }
}

/// Returns the best hit first.
pub(crate) fn rank(
    question: &Question,
    candidates: &Candidates,
    files: &[File],
    syntax: &Syntax,
) -> Vec<Hit> {
    let names = question.names.iter().zip(&candidates.name_rarities);
    let names = HashMap::from_iter(names.map(|(name, rarity)| (&*name.text, name.weight * rarity)));
    let scored = parallel::map(files, |file| {
        let text = &file.text.text;
        let is_parsed = file.candidate.role != Role::Other;
        let outline = is_parsed.then(|| syntax.outline(file.candidate.path.as_path(), text).ok());
        let outline = outline.flatten();
        let scorer = Scorer {
            question,
            rarities: &candidates.rarities,
            names: &names,
            file,
            lines: text.lines().collect(),
            outline: outline.as_deref(),
        };
        scorer.hits(&outline)
    });
    let (mut hits, mut signals): (Vec<_>, Vec<_>) = scored.into_iter().flatten().unzip();
    normalize(&mut signals, SUMS, candidates.greatest_rarity);
    for (hit, signals) in hits.iter_mut().zip(&signals) {
        if std::env::var_os("DUMP").is_some() { let f = files.iter().find(|f| Arc::ptr_eq(&f.text, &hit.file)).unwrap(); println!("C\t{}\t{}\t{}\t{}\t{}\t{:?}", hit.file.location.path, hit.start_line, hit.end_line, hit.score / FILE_WEIGHT - f.score, hit.name().unwrap_or_default(), signals); } // TUNE
        hit.score += weigh(signals, &WEIGHTS);
    }
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    let best = hits.first().map_or(0.0, |it| it.score);
    let total: f32 = hits.iter().map(|it| (it.score - best).exp()).sum();
    for hit in &mut hits {
        hit.score = (hit.score - best).exp() / total;
    }
    hits
}

struct Scorer<'a> {
    question: &'a Question,
    rarities: &'a [f32],
    /// What each identifier of the question is worth as a definition.
    names: &'a HashMap<&'a str, f32>,
    file: &'a File<'a>,
    lines: Vec<&'a str>,
    outline: Option<&'a Outline>,
}

impl Scorer<'_> {
    /// Returns the chunks that have any evidence. A file that matches by its path gives its first.
    fn hits(&self, outline: &Option<Arc<Outline>>) -> Vec<(Hit, Signals)> {
        let mut chunks = chunks(&self.file.text.text, &self.lines, self.outline);
        chunks.retain(|it| self.file.matches.words(it.first, it.last) > 0);
        let mut scored = Vec::from_iter(chunks.iter().map(|it| (it, self.signals(it))));
        let has_evidence = |it: &(_, Signals)| OWN_EVIDENCE.iter().any(|at| it.1[*at] > 0.0);
        match scored.iter().any(has_evidence) {
            true => scored.retain(has_evidence),
            false => scored.truncate(1),
        }
        let hit = |chunk: &Chunk| Hit {
            file: self.file.text.clone(),
            outline: outline.clone(),
            symbol: chunk.symbol,
            start_line: chunk.first,
            end_line: chunk.last,
            score: FILE_WEIGHT * (self.file.score + self.shift_for_inline_test(chunk)),
        };
        Vec::from_iter(
            scored
                .into_iter()
                .map(|(chunk, signals)| (hit(chunk), signals)),
        )
    }

    /// Some languages keep tests in the source file, and these are to rank as other tests do.
    fn shift_for_inline_test(&self, chunk: &Chunk) -> f32 {
        let is_test = |it: &Symbol| {
            it.kind == Kind::Test
                || it.kind == Kind::Module && matches!(&*it.name, "test" | "tests")
        };
        let is_in_test = self
            .outline
            .is_some_and(|it| it.holders(chunk.last).any(is_test));
        match is_in_test && self.file.candidate.role == Role::Source {
            true => prior(self.question, Role::Test),
            false => 0.0,
        }
    }

    fn signals(&self, chunk: &Chunk) -> Signals {
        let matches = &self.file.matches;
        let relevance = |first, last| matches.relevance(self.question, self.rarities, first, last);
        let own = relevance(chunk.first, chunk.last);
        let symbol = self
            .outline
            .zip(chunk.symbol)
            .map(|(it, at)| &it.symbols()[at]);
        let function = symbol.filter(|it| it.kind.is_callable());
        let whole = function.filter(|it| it.start_line < chunk.first || chunk.last < it.end_line);
        let whole = whole.map_or(own, |it| {
            relevance(it.start_line, it.end_line.min(self.lines.len()))
        });
        let names = self.names_of(chunk, symbol);
        let owner = self
            .outline
            .zip(symbol)
            .and_then(|(outline, it)| outline.owner(it));
        let best =
            |value: &dyn Fn(&str) -> f32| names.iter().map(|it| value(it)).fold(0.0, f32::max);
        [
            own.text,
            own.title,
            own.pairs,
            own.quotation,
            whole.text,
            best(&|name| self.worth_of_words(name)),
            best(&|name| self.names.get(name).copied().unwrap_or(0.0)),
            owner.map_or(0.0, |it| self.worth_of_words(it)),
            self.frame_weight(chunk, &names),
            f32::from(function.is_some() || self.outline.is_none()),
            (1.0 + matches.words(chunk.first, chunk.last) as f32).ln(),
        ]
    }

    /// Returns the name of the chunk's symbol, or else the names that its lines seem to define.
    fn names_of<'a>(&'a self, chunk: &Chunk, symbol: Option<&'a Symbol>) -> Vec<&'a str> {
        let defined = |line: &&'a str| line.get(defined_name(line.as_bytes())?);
        match symbol {
            Some(symbol) => vec![&symbol.name],
            None => Vec::from_iter(
                self.lines[chunk.first - 1..chunk.last]
                    .iter()
                    .filter_map(defined),
            ),
        }
    }

    /// Sums what the question's words in `name` are worth, less if the name has others too.
    fn worth_of_words(&self, name: &str) -> f32 {
        let (mut worth, mut asked, mut all) = (0.0, 0.0, 0.0f32);
        tokenize(name.as_bytes(), |token| {
            all += 1.0;
            if let Some(&position) = self.question.positions.get(&token.term) {
                worth += self.question.keywords[position].weight * self.rarities[position];
                asked += 1.0;
            }
        });
        worth * (asked / all.max(1.0)).sqrt()
    }

    /// A frame's line may come from another version of the file, so its function counts as well.
    fn frame_weight(&self, chunk: &Chunk, names: &[&str]) -> f32 {
        let places = self.file.candidate.places.iter();
        let weights = places.map(|it| &self.question.places[*it]).map(|place| {
            let has_line = place
                .line
                .is_some_and(|it| (chunk.first..=chunk.last).contains(&it));
            let has_name = place.names.iter().any(|it| names.contains(&&**it));
            place.weight * (f32::from(has_line) + f32::from(has_name)) / 2.0
        });
        weights.fold(0.0, f32::max)
    }
}
