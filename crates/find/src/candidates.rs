//! The first stage: scores every file from the index, and keeps the best.

use foldhash::{HashMap, HashSet};
use vfs::RelPath;

use crate::index::{Content, Selection};
use crate::question::{Form, Interest, Question, TITLE_WEIGHT};
use crate::role::{Role, folders_and_module, tested_module};
use crate::scoring::{rarity, saturated, signals, weigh};
use crate::terms::Field;

/// This many files go on to be read. After the first few, they must fit a number of words.
const MAX_FILES: usize = 32;
const MIN_FILES: usize = 10;
const MAX_WORDS: f32 = 600_000.0;
/// A test speaks for the module that it is named after if it is among this many best tests.
const VOTING_TESTS: usize = 8;
/// This many of those are read in any case.
const READ_TESTS: usize = 4;
/// Among a report's many words, some match a path by chance.
const PATH_WEIGHT_IN_REPORTS: f32 = 0.15;

signals! {
    /// BM25 of the whole question.
    Text = 0.6,
    /// BM25 of its title.
    Title = 0.6,
    /// The rarity of the title's words that the file has at all.
    Coverage = 1.15,
    /// The question's words are parts of names that the file defines.
    DefinedWords = 0.1,
    /// Its identifiers seem to be defined in the file. The next stage checks their spelling.
    DefinedNames = 0.0,
    FileName = 1.2,
    Folder = 1.9,
    /// The path has the words of a prefix such as `parser:`.
    Topic = 1.9,
    /// The question names the file in a path, a stack frame or a module.
    Named = 1.3,
    /// A test that is named after the file matches the question.
    Tested = 0.8,
    /// Large files hold more of what is asked about, which BM25 alone discounts too much.
    Size = 0.15,
}

/// The signals before this one are sums over terms, which are scaled by the best file's.
const SUMS: usize = Signal::Topic as usize;
/// While files are chosen, these weights are added, in place of what reading them would tell.
const STAND_INS: [(Signal, f32); 5] = [
    (Signal::Text, 1.3),
    (Signal::Title, 1.2),
    (Signal::DefinedWords, 0.7),
    (Signal::DefinedNames, 1.4),
    (Signal::Size, 0.1),
];

pub(crate) struct Candidate {
    pub path: RelPath,
    pub role: Role,
    /// This includes the prior.
    pub score: f32,
    /// What the file's role adds to its score.
    pub prior: f32,
    /// The positions of the question's places that mean this file.
    pub places: Vec<usize>,
}

pub(crate) struct Candidates {
    /// The best file comes first.
    pub files: Vec<Candidate>,
    /// Each keyword's inverse document frequency.
    pub rarities: Vec<f32>,
    /// What each identifier of the question is worth as a definition.
    pub names: HashMap<String, f32>,
    /// A sum over terms that is under this is weak evidence, even if it is the best.
    pub floor: f32,
}

#[derive(Clone, Copy)]
struct File {
    role: Role,
    words: f32,
    prior: f32,
}

struct Scorer<'a> {
    question: &'a Question,
    index: &'a Selection<'a>,
    files: Vec<File>,
    signals: Vec<Signals>,
}

pub(crate) fn select(question: &Question, index: &Selection) -> Candidates {
    let mut scorer = Scorer {
        question,
        index,
        files: Vec::from_iter(index.files.iter().map(|it| File::new(question, it.1))),
        signals: vec![Signals::default(); index.files.len()],
    };
    // This is half the worth of a title's word that only one file has.
    let floor = rarity(1, index.files.len()) * TITLE_WEIGHT / 2.0;
    let rarities = scorer.add_keywords();
    let names = scorer.add_names();
    let mut places = scorer.add_places();
    let mut matching = Vec::from_iter(0..index.files.len());
    matching.retain(|it| scorer.signals[*it].iter().any(|it| *it > 0.0));
    scorer.normalize(floor);
    scorer.add_topics();
    for &file in &matching {
        let words = scorer.files[file].words.clamp(50.0, 20_000.0);
        scorer.add(file, Signal::Size, words.ln());
    }
    let tests = scorer.add_tests(&matching);
    let mut chosen = scorer.best(matching, MAX_FILES);
    let (mut words, mut count) = (0.0, 0);
    chosen.retain(|it| {
        let fits = count < MIN_FILES || words + scorer.files[*it].words <= MAX_WORDS;
        if fits {
            (words, count) = (words + scorer.files[*it].words, count + 1);
        }
        fits
    });
    for test in tests.into_iter().take(READ_TESTS) {
        if !chosen.contains(&test) {
            chosen.push(test);
        }
    }
    let files = chosen.into_iter().map(|file| Candidate {
        path: index.files[file].0.clone(),
        role: scorer.files[file].role,
        score: scorer.score(file, &WEIGHTS),
        prior: scorer.files[file].prior,
        places: places.remove(&file).unwrap_or_default(),
    });
    Candidates {
        files: files.collect(),
        rarities,
        names,
        floor,
    }
}

/// Source code is what is meant, unless the question says otherwise.
pub(crate) fn prior(question: &Question, role: Role) -> f32 {
    match (role, question.intent.interest_in(role)) {
        (Role::Source, _) => 0.0,
        (Role::Other, _) => -6.0,
        (_, Interest::Stated) => 4.0,
        (_, Interest::Possible) => -1.5,
        (Role::Settings, Interest::None) => -3.0,
        (_, Interest::None) => -5.0,
    }
}

impl File {
    fn new(question: &Question, content: Content) -> Self {
        let (role, words, has_tests) = match content {
            Content::Text {
                role,
                words,
                has_tests,
            } => (role, words as f32, has_tests),
            _ => (Role::Other, 0.0, false),
        };
        let prior = match has_tests {
            true => prior(question, role).max(prior(question, Role::Test)),
            false => prior(question, role),
        };
        Self { role, words, prior }
    }
}

impl Scorer<'_> {
    fn score(&self, file: usize, weights: &Signals) -> f32 {
        weigh(&self.signals[file], weights) + self.files[file].prior
    }

    /// Returns the best of `files`, in order. Among equals, the earlier path wins.
    fn best(&self, files: impl IntoIterator<Item = usize>, limit: usize) -> Vec<usize> {
        let mut weights = WEIGHTS;
        for (signal, weight) in STAND_INS {
            weights[signal as usize] += weight;
        }
        let mut scored = Vec::from_iter(files.into_iter().map(|it| (self.score(it, &weights), it)));
        let order = |a: &(f32, usize), b: &(f32, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
        if scored.len() > limit {
            scored.select_nth_unstable_by(limit, order);
            scored.truncate(limit);
        }
        scored.sort_unstable_by(order);
        scored.into_iter().map(|it| it.1).collect()
    }

    fn add(&mut self, file: usize, signal: Signal, value: f32) {
        self.signals[file][signal as usize] += value;
    }

    /// Returns the keywords' rarities.
    fn add_keywords(&mut self) -> Vec<f32> {
        let (total, question) = (self.files.len(), self.question);
        // Each role has its own average, so that many small fixtures do not make all code long.
        let mut sums = [(1.0, 0.0); 5];
        for &File { role, words, .. } in &self.files {
            sums[role as usize].0 += words;
            sums[role as usize].1 += 1.0;
        }
        let length = |it: &File| it.words * sums[it.role as usize].1 / sums[it.role as usize].0;
        let lengths = Vec::from_iter(self.files.iter().map(length));
        let mut rarities = Vec::new();
        for keyword in &question.keywords {
            if keyword.weight == 0.0 {
                rarities.push(0.0);
                continue;
            }
            let postings = self.index.postings(keyword.term);
            let in_text = rarity(postings.len(), total);
            let in_names = rarity(postings.iter().filter(|it| it.1.is_defined).count(), total);
            for (file, occurrences) in postings {
                let worth = keyword.weight * in_text;
                let value = worth * saturated(occurrences.count as f32, lengths[file]);
                self.add(file, Signal::Text, value);
                if keyword.is_in_title {
                    self.add(file, Signal::Title, value);
                    self.add(file, Signal::Coverage, worth);
                }
                if occurrences.is_defined {
                    let value = keyword.weight * in_names * saturated(1.0, lengths[file].sqrt());
                    self.add(file, Signal::DefinedWords, value);
                }
            }
            for (field, signal) in [
                (Field::FileName, Signal::FileName),
                (Field::Folder, Signal::Folder),
            ] {
                let postings = self.index.postings(keyword.term.within(field));
                let value = keyword.weight * (rarity(postings.len(), total) * in_text).sqrt();
                postings.iter().for_each(|it| self.add(it.0, signal, value));
            }
            rarities.push(in_text);
        }
        rarities
    }

    /// Returns what each name is worth.
    fn add_names(&mut self) -> HashMap<String, f32> {
        let mut worths = HashMap::default();
        for name in &self.question.names {
            let mut postings = self.index.postings(name.term);
            postings.retain(|it| it.1.is_defined);
            let worth = name.weight * rarity(postings.len(), self.files.len());
            let value = worth / (postings.len() as f32).sqrt();
            postings
                .iter()
                .for_each(|it| self.add(it.0, Signal::DefinedNames, value));
            worths.insert(name.text.clone(), worth);
        }
        worths
    }

    /// A place means the files that agree with most of it. Returns the places of each file.
    fn add_places(&mut self) -> HashMap<usize, Vec<usize>> {
        let places = &self.question.places;
        let mut by_module = HashMap::<&[u8], Vec<usize>>::default();
        by_module.extend(
            places
                .iter()
                .filter_map(|it| Some((it.parts.last()?.as_bytes(), Vec::new()))),
        );
        for (file, (path, _)) in self
            .index
            .files
            .iter()
            .enumerate()
            .filter(|_| !places.is_empty())
        {
            if let Some(files) = by_module.get_mut(folders_and_module(path.as_bytes()).1) {
                files.push(file);
            }
        }
        let mut found = HashMap::<usize, Vec<usize>>::default();
        for (position, place) in places.iter().enumerate() {
            let files = place
                .parts
                .last()
                .map_or(&[][..], |it| &by_module[it.as_bytes()]);
            let agreement = |file: &usize| place.agreement(self.index.files[*file].0.as_bytes());
            let best = files.iter().map(agreement).max().filter(|it| *it > 0);
            let meant = Vec::from_iter(files.iter().filter(|it| Some(agreement(it)) == best));
            let strength = match (&place.file_name, place.line) {
                // A module is often named only to import from it.
                (None, _) => 0.5,
                // A report names many files on the way to the fault, and a short text only its own.
                _ if self.question.intent.form == Form::Report => 1.0,
                (Some(_), None) => 2.0,
                (Some(_), Some(_)) => 4.0,
            };
            for &file in &meant {
                let signal = &mut self.signals[*file][Signal::Named as usize];
                *signal = signal.max(strength * place.weight / meant.len() as f32);
                found.entry(*file).or_default().push(position);
            }
        }
        found
    }

    /// Scales the sums by the best of the files that the question is after.
    fn normalize(&mut self, floor: f32) {
        let mut scales = [floor; SUMS];
        for (signals, file) in self.signals.iter().zip(&self.files) {
            let share = if file.prior >= 0.0 { 1.0 } else { 0.5 };
            for (scale, signal) in scales.iter_mut().zip(signals) {
                *scale = scale.max(signal * share);
            }
        }
        if self.question.intent.form == Form::Report {
            scales[Signal::FileName as usize] /= PATH_WEIGHT_IN_REPORTS;
            scales[Signal::Folder as usize] /= PATH_WEIGHT_IN_REPORTS;
        }
        for signals in &mut self.signals {
            for (signal, scale) in signals.iter_mut().zip(scales) {
                *signal /= scale;
            }
        }
    }

    fn add_topics(&mut self) {
        let topics = &self.question.topics;
        for term in topics {
            let holders = |field| self.index.postings(term.within(field));
            let both = holders(Field::Folder)
                .into_iter()
                .chain(holders(Field::FileName));
            for file in HashSet::from_iter(both.map(|it| it.0)) {
                self.add(file, Signal::Topic, 1.0 / topics.len() as f32);
            }
        }
    }

    /// Tests are written in the user's words more often than the code is. Returns the best tests.
    fn add_tests(&mut self, matching: &[usize]) -> Vec<usize> {
        let with_role = |role| {
            let files = &self.files;
            matching
                .iter()
                .copied()
                .filter(move |it| files[*it].role == role)
        };
        let tests = self.best(with_role(Role::Test), VOTING_TESTS);
        let path = |file: usize| self.index.files[file].0.as_bytes();
        let modules = Vec::from_iter(tests.iter().map(|it| tested_module(path(*it))));
        for file in with_role(Role::Source) {
            let module = folders_and_module(path(file)).1;
            if let Some(rank) = modules.iter().position(|it| *it == module) {
                self.signals[file][Signal::Tested as usize] = 1.0 / (1.0 + rank as f32).sqrt();
            }
        }
        tests
    }
}
