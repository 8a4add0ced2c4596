//! The last stage: outlines the best files, and ranks their symbols.

use std::sync::Arc;

use foldhash::HashSet;
use syntax::{Kind, Outline, Symbol, Syntax};

use crate::candidates::{Candidates, prior};
use crate::chunks::{Chunk, chunks};
use crate::files::{File, Text};
use crate::headers::{called_names, defined_name};
use crate::logic::LineCounts;
use crate::matches::Distinction;
use crate::question::{Form, Question};
use crate::role::Role;
use crate::scoring::{chances, normalize, signals, weigh};

/// How much a file's evidence counts beside a chunk's own, which repeats part of it.
const FILE_WEIGHT: f32 = 0.7;
/// This many of the best chunks speak for the symbols that they call.
const VOTING_CHUNKS: usize = 10;
/// Votes that add up to less than this are weak evidence, even if they are the most.
const MIN_VOTES: f32 = 0.1;

signals! {
    /// BM25 of the chunk.
    Text = 0.35,
    /// BM25 of the whole function that it is part of.
    Function = 0.8,
    /// The chunk has the title's words that the rest of its file lacks.
    Coverage = 1.2,
    /// Pairs of words are in the question's order.
    Pairs = 0.4,
    /// A line quotes the question, as an error's message does.
    Quotation = 1.3,
    /// The question's words make up the symbol's name.
    NameWords = 1.45,
    /// The question spells that name.
    Name = 0.8,
    /// Its words make up the name of the symbol's type.
    Owner = 1.5,
    /// BM25 with the rarity of words within the file. It is scaled by the best in that file.
    Distinction = 1.9,
    /// A stack frame gives a line of the chunk, or its function.
    Frame = 2.0,
    /// The best chunks call the symbol.
    Called = 0.9,
    /// The logarithm of the number of lines that do something.
    Logic = 1.05,
    /// The same for comments, which match more often than they are meant.
    Comments = -0.5,
}

/// The signals before this one are sums over terms, which are scaled by the best chunk's.
const SUMS: usize = Signal::Distinction as usize;
/// A chunk is a hit only by these, and not by its neighbours or its size.
const OWN_EVIDENCE: [Signal; 4] = [Signal::Text, Signal::NameWords, Signal::Name, Signal::Frame];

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

/// A chunk, with the evidence for it.
struct Scored {
    hit: Hit,
    signals: Signals,
    /// What the chunk's role adds to its score, beyond its file's.
    prior: f32,
}

impl Scored {
    fn score(&self) -> f32 {
        weigh(&self.signals, &WEIGHTS) + self.prior
    }
}

/// Returns the best hit first. `files` must be in order.
pub(crate) fn rank(
    question: &Question,
    candidates: &Candidates,
    files: &[File],
    syntax: &Syntax,
) -> Vec<Hit> {
    let mut groups = parallel::map(files, |file| {
        let (path, is_parsed) = (
            file.candidate.path.as_path(),
            file.candidate.role != Role::Other,
        );
        let outline = is_parsed.then(|| syntax.outline(path, &file.text.text).ok());
        let scorer = Scorer {
            question,
            candidates,
            file,
            outline: outline.flatten(),
        };
        scorer.chunks()
    });
    let rows = groups.iter_mut().flatten().map(|it| &mut it.signals);
    normalize(rows, 0..SUMS, candidates.floor);
    // The answer to an inquiry looks like one. A fault need not, so its file's evidence decides.
    let is_inquiry = question.intent.form == Form::Inquiry;
    let score = if is_inquiry {
        score_together
    } else {
        score_within_files
    };
    score(files, &mut groups);
    add_calls(files, &mut groups);
    score(files, &mut groups);
    if !is_inquiry {
        keep_order_of_files(&mut groups);
    }
    let mut hits = Vec::from_iter(groups.into_iter().flatten().map(|it| it.hit));
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    let total: f32 = hits.iter().map(|it| it.score).sum();
    hits.iter_mut()
        .for_each(|it| it.score /= total.max(f32::MIN_POSITIVE));
    hits
}

/// Lets the chunks of all files compete, each with its file's evidence added to its own.
fn score_together(files: &[File], groups: &mut [Vec<Scored>]) {
    let scores = files.iter().zip(&*groups).flat_map(|(file, group)| {
        let of_file = FILE_WEIGHT * file.chance.max(f32::MIN_POSITIVE).ln();
        group.iter().map(move |it| it.score() + of_file)
    });
    let chances = chances(scores);
    for (chunk, chance) in groups.iter_mut().flatten().zip(chances) {
        chunk.hit.score = chance;
    }
}

/// Divides each file's chance among its chunks.
fn score_within_files(files: &[File], groups: &mut [Vec<Scored>]) {
    for (file, group) in files.iter().zip(groups) {
        let shares = chances(group.iter().map(Scored::score));
        for (chunk, share) in group.iter_mut().zip(shares) {
            chunk.hit.score = file.chance * share;
        }
    }
}

/// A large file spreads its chance over many chunks, which must not put it behind a worse file.
fn keep_order_of_files(groups: &mut [Vec<Scored>]) {
    let mut least = 0.0f32;
    for group in groups.iter_mut().rev() {
        group.sort_by(|a, b| b.hit.score.total_cmp(&a.hit.score));
        if let Some(best) = group.first_mut() {
            least = least.max(best.hit.score);
            best.hit.score = least;
        }
    }
}

fn add_calls(files: &[File], groups: &mut [Vec<Scored>]) {
    let mut voters = Vec::new();
    for (file, group) in files.iter().zip(&*groups) {
        let lines = |hit: &Hit| &file.lines[hit.start_line - 1..hit.end_line];
        voters.extend(group.iter().map(|it| (&it.hit, lines(&it.hit))));
    }
    voters.sort_by(|a, b| b.0.score.total_cmp(&a.0.score));
    let votes = Vec::from_iter(voters.into_iter().take(VOTING_CHUNKS).map(|(hit, lines)| {
        let mut names = HashSet::from_iter(lines.iter().flat_map(|it| called_names(it)));
        names.retain(|name| hit.symbol().is_none_or(|it| it.name != *name));
        (hit.score, names)
    }));
    let mut chunks = Vec::from_iter(groups.iter_mut().flatten());
    chunks.retain(|it| it.hit.symbol.is_some());
    chunks.sort_by(|a, b| own_name(a).cmp(own_name(b)));
    for namesakes in chunks.chunk_by_mut(|a, b| own_name(a) == own_name(b)) {
        let callers = votes
            .iter()
            .filter(|it| it.1.contains(own_name(namesakes[0])));
        let share = callers.map(|it| it.0).sum::<f32>() / namesakes.len() as f32;
        namesakes
            .iter_mut()
            .for_each(|it| it.signals[Signal::Called as usize] = share);
    }
    let rows = chunks.into_iter().map(|it| &mut it.signals);
    normalize(rows, [Signal::Called as usize], MIN_VOTES);
}

fn own_name(chunk: &Scored) -> &str {
    chunk.hit.symbol().map_or("", |it| &it.name)
}

struct Scorer<'a> {
    question: &'a Question,
    candidates: &'a Candidates,
    file: &'a File<'a>,
    outline: Option<Arc<Outline>>,
}

impl Scorer<'_> {
    /// Returns the chunks that have any evidence. A file that matches by its path gives its first.
    fn chunks(&self) -> Vec<Scored> {
        let (file, rarities) = (self.file, &self.candidates.rarities);
        let mut chunks = chunks(&file.text.text, &file.lines, self.outline.as_deref());
        chunks.retain(|it| file.matches.words(it.first, it.last) > 0);
        let distinctions = file.matches.distinctions(self.question, rarities, &chunks);
        let score = |(chunk, distinction): (&Chunk, Distinction)| Scored {
            hit: Hit {
                file: file.text.clone(),
                outline: self.outline.clone(),
                symbol: chunk.symbol,
                start_line: chunk.first,
                end_line: chunk.last,
                score: 0.0,
            },
            signals: self.signals(chunk, distinction),
            prior: prior(self.question, self.role(chunk)) - file.candidate.prior,
        };
        let mut scored = Vec::from_iter(chunks.iter().zip(distinctions).map(score));
        let has_evidence =
            |it: &Scored| OWN_EVIDENCE.iter().any(|at| it.signals[*at as usize] > 0.0);
        match scored.iter().any(has_evidence) {
            true => scored.retain(has_evidence),
            false => scored.truncate(1),
        }
        let rows = scored.iter_mut().map(|it| &mut it.signals);
        normalize(rows, [Signal::Distinction as usize], self.candidates.floor);
        scored
    }

    /// Some languages keep tests in the source file, and these are to rank as other tests do.
    fn role(&self, chunk: &Chunk) -> Role {
        let is_test = |it: &Symbol| {
            it.kind == Kind::Test
                || it.kind == Kind::Module && matches!(&*it.name, "test" | "tests")
        };
        let holds_test = |it: &Outline| it.holders(chunk.last).any(is_test);
        match self.file.candidate.role {
            Role::Source if self.outline.as_deref().is_some_and(holds_test) => Role::Test,
            role => role,
        }
    }

    fn signals(&self, chunk: &Chunk, distinction: Distinction) -> Signals {
        let (question, file, rarities) = (self.question, self.file, &self.candidates.rarities);
        let relevance = |first, last| file.matches.relevance(question, rarities, first, last);
        let own = relevance(chunk.first, chunk.last);
        let outline = self.outline.as_deref();
        let symbol = outline.zip(chunk.symbol).map(|(it, at)| &it.symbols()[at]);
        let is_larger = |it: &&Symbol| it.start_line < chunk.first || chunk.last < it.end_line;
        let function = symbol.filter(|it| it.kind.is_callable()).filter(is_larger);
        let whole = function.map(|it| relevance(it.start_line, it.end_line.min(file.lines.len())));
        let owner = outline
            .zip(symbol)
            .and_then(|(outline, it)| outline.owner(it));
        let lines = &file.lines[chunk.first - 1..chunk.last];
        let names = names_of(lines, symbol);
        let best =
            |value: &dyn Fn(&str) -> f32| names.iter().map(|it| value(it)).fold(0.0, f32::max);
        let by_words = |name: &str| question.worth_of_name(name, rarities, |_| true);
        let by_spelling = |name: &str| self.candidates.names.get(name).copied().unwrap_or(0.0);
        let counts = match file.candidate.role.is_code() {
            true => LineCounts::of(lines),
            false => LineCounts::default(),
        };
        let interest = question.intent.interest_in_logic();
        let mut signals = Signals::default();
        for (signal, value) in [
            (Signal::Text, own.text),
            (Signal::Function, whole.unwrap_or(own).text),
            (Signal::Coverage, distinction.coverage),
            (Signal::Pairs, own.pairs),
            (Signal::Quotation, own.quotation),
            (Signal::NameWords, best(&by_words)),
            (Signal::Name, best(&by_spelling)),
            (Signal::Owner, owner.map_or(0.0, by_words)),
            (Signal::Distinction, distinction.text),
            (Signal::Frame, self.frame_weight(chunk, &names)),
            (Signal::Logic, interest * counts.logic.ln_1p()),
            (Signal::Comments, interest * counts.comments.ln_1p()),
        ] {
            signals[signal as usize] = value;
        }
        signals
    }

    /// A frame's line may come from another version of the file, so its function counts as well.
    /// A short text that gives a line is about little else.
    fn frame_weight(&self, chunk: &Chunk, names: &[&str]) -> f32 {
        let places = self.file.candidate.places.iter();
        let weights = places.map(|it| &self.question.places[*it]).map(|place| {
            let has_line = place
                .line
                .is_some_and(|it| (chunk.first..=chunk.last).contains(&it));
            let has_name = place.names.iter().any(|it| names.contains(&&**it));
            place.weight * (f32::from(has_line) + f32::from(has_name)) / 2.0
        });
        let is_report = self.question.intent.form == Form::Report;
        weights.fold(0.0, f32::max) * if is_report { 1.0 } else { 2.0 }
    }
}

/// Returns the name of a chunk's symbol, or else the names that its lines seem to define.
fn names_of<'a>(lines: &[&'a str], symbol: Option<&'a Symbol>) -> Vec<&'a str> {
    let defined = |line: &&'a str| line.get(defined_name(line.as_bytes())?);
    match symbol {
        Some(symbol) => vec![&symbol.name],
        None => lines.iter().filter_map(defined).collect(),
    }
}
