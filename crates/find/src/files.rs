//! The second stage: reads the candidates, and prefers those whose matches lie close together, which
//! define what the question names, and to which the other good files lead.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use vfs::text::Encoding;
use vfs::{Location, RelPath, Vfs};

use crate::candidates::{Candidate, Candidates};
use crate::chunks::chunks;
use crate::headers::{called_names, defined_name};
use crate::index::MAX_FILE_BYTES;
use crate::logic::LineCounts;
use crate::matches::Matches;
use crate::question::Question;
use crate::role::{Role, package};
use crate::scoring::{chances, normalize, signals, weigh};

/// A file with this chance speaks for what it imports and calls. Reading its imports may take a
/// parse, which a smaller vote is not worth.
const MIN_VOTING_CHANCE: f32 = 0.12;
/// Ordinary code has about one line of logic for this many words.
const WORDS_FOR_EACH_LINE: f32 = 10.0;

signals! {
    /// BM25 of the whole question in the file's best window.
    Text = 1.4,
    /// The same for its title.
    Title = 1.15,
    /// Pairs of words are in the question's order.
    Pairs = 0.85,
    /// A line quotes the question, as an error's message does.
    Quotation = 0.7,
    /// The title's words make up one name that the file defines.
    DefinedWords = 0.6,
    /// The file defines the question's identifiers as they are spelt, and few others do.
    DefinedNames = 1.4,
    /// The file has more logic for its size than tables, declarations and comments have.
    Logic = 1.05,
    /// The best files import it.
    Imported = 1.05,
    /// It defines what the best windows of those files call.
    Called = 0.9,
    /// The best tests are in its package.
    NearTests = 1.0,
}

/// The signals before this one are sums over terms, which are scaled by the best file's.
const SUMS: usize = Signal::Logic as usize;

/// A file as it was ranked, with its secrets masked.
pub struct Text {
    pub location: Location,
    pub text: Arc<str>,
    pub encoding: Encoding,
}

pub(crate) struct File<'a> {
    pub candidate: &'a Candidate,
    pub text: &'a Arc<Text>,
    pub lines: Vec<&'a str>,
    pub matches: Matches,
    /// The chance that this is the file meant, if any of the candidates is.
    pub chance: f32,
    signals: Signals,
    defined: HashSet<&'a str>,
    /// The names that the best window calls.
    called: HashSet<&'a str>,
}

/// Returns the best file first. `imports` lists the files that each of some files imports.
pub(crate) fn rank<'a>(
    question: &Question,
    candidates: &Candidates,
    texts: &'a [(&'a Candidate, Arc<Text>)],
    imports: impl FnOnce(&[RelPath]) -> Vec<Vec<RelPath>>,
) -> Vec<File<'a>> {
    let mut files = parallel::map(&Vec::from_iter(texts), |&(candidate, text)| {
        File::new(question, candidates, candidate, text)
    });
    for (name, worth) in &candidates.names {
        let value = worth / definers(&files, name).len().max(1) as f32;
        for file in files.iter_mut().filter(|it| it.defined.contains(&**name)) {
            file.signals[Signal::DefinedNames as usize] += value;
        }
    }
    scale(&mut files, candidates.floor);
    sort(&mut files);
    add_imports_and_calls(&mut files, imports);
    add_tests(&mut files);
    sort(&mut files);
    files
}

/// A file that the question is not after sets the scale only if it is twice as good as the others.
fn scale(files: &mut [File], floor: f32) {
    let share = |file: &File| {
        if file.candidate.prior >= 0.0 {
            1.0
        } else {
            0.5
        }
    };
    let shares = Vec::from_iter(files.iter().map(share));
    let mut rows = Vec::from_iter(
        files
            .iter()
            .zip(&shares)
            .map(|(file, share)| file.signals.map(|it| it * share)),
    );
    normalize(&mut rows, 0..SUMS, floor);
    for ((file, row), share) in files.iter_mut().zip(rows).zip(shares) {
        file.signals = row.map(|it| it / share);
    }
}

fn sort(files: &mut [File]) {
    files.sort_by(|a, b| b.score().total_cmp(&a.score()));
    let chances = chances(files.iter().map(File::score));
    (files.iter_mut().zip(chances)).for_each(|(file, chance)| file.chance = chance);
}

/// Lists the positions of the source files that define `name`.
fn definers(files: &[File], name: &str) -> Vec<usize> {
    let defines = |it: &File| it.candidate.role == Role::Source && it.defined.contains(name);
    (0..files.len()).filter(|it| defines(&files[*it])).collect()
}

/// A report tells of the code that its writer called, and the fault often lies one step further in.
fn add_imports_and_calls(
    files: &mut [File],
    imports: impl FnOnce(&[RelPath]) -> Vec<Vec<RelPath>>,
) {
    let votes =
        |it: &usize| files[*it].chance >= MIN_VOTING_CHANCE && files[*it].candidate.role.is_code();
    let voters = Vec::from_iter((0..files.len()).filter(votes));
    let paths = Vec::from_iter(voters.iter().map(|it| files[*it].candidate.path.clone()));
    for (&voter, imported) in voters.iter().zip(imports(&paths)) {
        let mut calls = vec![0.0f32; files.len()];
        for name in files[voter].called.difference(&files[voter].defined) {
            let definers = definers(files, name);
            definers
                .iter()
                .for_each(|it| calls[*it] += 1.0 / definers.len() as f32);
        }
        let chance = files[voter].chance;
        for (file, calls) in files.iter_mut().zip(calls) {
            let is_imported = imported.contains(&file.candidate.path);
            file.signals[Signal::Imported as usize] += chance * f32::from(is_imported);
            file.signals[Signal::Called as usize] += chance * calls.min(1.0);
        }
    }
}

fn add_tests(files: &mut [File]) {
    let tests = files.iter().filter(|it| it.candidate.role == Role::Test);
    let mut packages = HashMap::<_, f32>::default();
    for (test, chance) in tests
        .clone()
        .map(|it| it.candidate)
        .zip(chances(tests.map(File::score)))
    {
        *packages.entry(package(test.path.as_bytes())).or_default() += chance;
    }
    for file in files.iter_mut().filter(|it| it.candidate.role.is_code()) {
        let chance = packages.get(&package(file.candidate.path.as_bytes()));
        file.signals[Signal::NearTests as usize] = chance.copied().unwrap_or(0.0);
    }
}

impl<'a> File<'a> {
    fn new(
        question: &Question,
        candidates: &Candidates,
        candidate: &'a Candidate,
        text: &'a Arc<Text>,
    ) -> Self {
        let lines = Vec::from_iter(text.text.lines());
        let mut file = Self {
            candidate,
            text,
            matches: Matches::new(question, &candidates.rarities, &lines),
            lines,
            chance: 0.0,
            signals: Signals::default(),
            defined: HashSet::default(),
            called: HashSet::default(),
        };
        file.add_windows(question, &candidates.rarities);
        if candidate.role.is_code() {
            file.add_definitions(question, &candidates.rarities);
            let lines = LineCounts::of(&file.lines).logic + 5.0;
            let words = file.matches.words(1, file.lines.len()) as f32 + 100.0;
            let density = (lines * WORDS_FOR_EACH_LINE / words).ln().clamp(-2.0, 0.7);
            file.signals[Signal::Logic as usize] = density * question.intent.interest_in_logic();
        }
        file
    }

    fn score(&self) -> f32 {
        self.candidate.score + weigh(&self.signals, &WEIGHTS)
    }

    fn raise(&mut self, signal: Signal, value: f32) {
        self.signals[signal as usize] = self.signals[signal as usize].max(value);
    }

    fn add_windows(&mut self, question: &Question, rarities: &[f32]) {
        let mut best = 0..0;
        for window in chunks(&self.text.text, &self.lines, None) {
            let found = self
                .matches
                .relevance(question, rarities, window.first, window.last);
            if found.text > self.signals[Signal::Text as usize] {
                best = window.first - 1..window.last;
            }
            self.raise(Signal::Text, found.text);
            self.raise(Signal::Title, found.title);
            self.raise(Signal::Pairs, found.pairs);
            self.raise(Signal::Quotation, found.quotation);
        }
        self.called = self.lines[best]
            .iter()
            .flat_map(|it| called_names(it))
            .collect();
    }

    fn add_definitions(&mut self, question: &Question, rarities: &[f32]) {
        for number in 1..=self.lines.len() {
            let line = self.lines[number - 1];
            if let Some(name) = defined_name(line.as_bytes()).and_then(|it| line.get(it))
                && self.defined.insert(name)
                && self.matches.has_hits(number)
            {
                let worth = question.worth_of_name(name, rarities, |it| it.is_in_title);
                self.raise(Signal::DefinedWords, worth);
            }
        }
    }
}

impl Text {
    /// Reads a listed file without keeping it mapped, since most candidates are never shown.
    pub(crate) fn read_listed(vfs: &Vfs, path: &RelPath) -> Option<Self> {
        match vfs.read_plain(path, MAX_FILE_BYTES) {
            Some((location, bytes)) => Some(Self::decode(location, &bytes)),
            None => Self::read(vfs, vfs.resolve_path(path.as_path()).ok()?),
        }
    }

    pub(crate) fn read(vfs: &Vfs, location: Location) -> Option<Self> {
        let bytes = vfs.read(&location).ok()?.bytes;
        Some(Self::decode(location, &bytes))
    }

    fn decode(location: Location, bytes: &[u8]) -> Self {
        let decoded = vfs::text::decode(bytes);
        Self {
            location,
            text: decoded.text.into(),
            encoding: decoded.encoding,
        }
    }
}
