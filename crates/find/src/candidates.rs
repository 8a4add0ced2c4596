//! The first stage: scores every file from the index, and keeps the best.

use foldhash::HashMap;
use vfs::RelPath;

use crate::index::{Content, Selection};
use crate::question::{Interest, Question};
use crate::role::{Role, folders_and_module, tested_module};
use crate::scoring::{rarity, saturated, weigh};
use crate::terms::Field;

/// A test speaks for the module that it is named after if it is among this many best tests.
const VOTING_TESTS: usize = 8;
/// The signals before this one are sums over terms, which are scaled by the best file's.
const SUMS: usize = Signal::Named as usize;

/// The evidence for a file. Each is a position in [`Signals`].
#[derive(Clone, Copy)]
enum Signal {
    /// BM25 of the whole question.
    Text,
    /// BM25 of its title.
    Title,
    /// Its words are parts of names that the file defines.
    DefinedWords,
    /// Its identifiers are defined in the file.
    DefinedNames,
    FileName,
    WholeFileName,
    Folder,
    /// It names the file in a path, a stack frame or a module.
    Named,
    /// A test that is named after the file matches it.
    Tested,
    /// Large files hold more of what is asked about, which BM25 alone discounts too much.
    Size,
}

pub(crate) type Signals = [f32; 10];

const WEIGHTS: Signals = [2.5, 2.5, 0.8, 1.0, 1.0, 0.3, 1.8, 1.6, 0.8, 0.35];

pub(crate) struct Candidate {
    pub path: RelPath,
    pub role: Role,
    pub signals: Signals,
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
    /// The same for each name, among definitions.
    pub name_rarities: Vec<f32>,
    /// The rarity of a word that one file has. A sum under this is weak evidence, even as the best.
    pub greatest_rarity: f32,
}

struct Scorer<'a> {
    question: &'a Question,
    index: &'a Selection<'a>,
    /// Each file's role and number of words.
    texts: Vec<(Role, f32)>,
    signals: Vec<Signals>,
}

pub(crate) fn select(question: &Question, index: &Selection, limit: usize) -> Candidates {
    let text_of = |(_, content): &(_, Content)| match *content {
        Content::Text { role, words } => (role, words as f32),
        _ => (Role::Other, 0.0),
    };
    let mut scorer = Scorer {
        question,
        index,
        texts: index.files.iter().map(text_of).collect(),
        signals: vec![Signals::default(); index.files.len()],
    };
    let rarities = scorer.add_keywords();
    let name_rarities = scorer.add_names();
    let mut places = scorer.add_places();
    let mut matching = Vec::from_iter(0..index.files.len());
    matching.retain(|it| scorer.signals[*it].iter().any(|it| *it > 0.0));
    scorer.normalize();
    scorer.add_tests(&matching);
    let mut scored = Vec::from_iter(matching.into_iter().map(|file| {
        let (role, words) = scorer.texts[file];
        scorer.signals[file][Signal::Size as usize] = words.clamp(50.0, 20_000.0).ln();
        (
            weigh(&scorer.signals[file], &WEIGHTS) + prior(question, role),
            file,
        )
    }));
    keep_best(&mut scored, limit);
    let files = scored.into_iter().map(|(_, file)| Candidate {
        path: index.files[file].0.clone(),
        role: scorer.texts[file].0,
        signals: scorer.signals[file],
        prior: prior(question, scorer.texts[file].0),
        places: places.remove(&file).unwrap_or_default(),
    });
    Candidates {
        files: files.collect(),
        rarities,
        name_rarities,
        greatest_rarity: rarity(1, index.files.len()),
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

/// Sorts the best first. Among equals, the earlier path wins.
fn keep_best(scored: &mut Vec<(f32, usize)>, limit: usize) {
    let order = |a: &(f32, usize), b: &(f32, usize)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
    if scored.len() > limit {
        scored.select_nth_unstable_by(limit, order);
        scored.truncate(limit);
    }
    scored.sort_unstable_by(order);
}

impl Scorer<'_> {
    fn add(&mut self, file: usize, signal: Signal, value: f32) {
        self.signals[file][signal as usize] += value;
    }

    /// Returns the keywords' rarities.
    fn add_keywords(&mut self) -> Vec<f32> {
        let (total, question) = (self.texts.len(), self.question);
        // Each role has its own average, so that many small fixtures do not make all code long.
        let mut sums = [(1.0, 0.0); 5];
        for &(role, words) in &self.texts {
            sums[role as usize].0 += words;
            sums[role as usize].1 += 1.0;
        }
        let length =
            |&(role, words): &(Role, f32)| words * sums[role as usize].1 / sums[role as usize].0;
        let lengths = Vec::from_iter(self.texts.iter().map(length));
        let mut rarities = Vec::new();
        for keyword in &question.keywords {
            if keyword.weight == 0.0 {
                rarities.push(0.0);
                continue;
            }
            let postings = self.index.postings(keyword.term);
            let in_text = if crate::k!("SRCIDF", 0.0) > 0.0 { 0.5 * rarity(postings.len(), total) + 0.5 * rarity(postings.iter().filter(|it| self.texts[it.0].0 == Role::Source).count(), sums[0].1 as usize) } else { rarity(postings.len(), total) };
            let in_names = rarity(postings.iter().filter(|it| it.1.is_defined).count(), total);
            for (file, occurrences) in postings {
                let value =
                    keyword.weight * in_text * { let (k1, b, c) = (crate::k!("K1", 1.2), crate::k!("B", 0.75), occurrences.count as f32); c * (k1 + 1.0) / (c + k1 * (1.0 - b + b * lengths[file])) };
                self.add(file, Signal::Text, value);
                if keyword.is_in_title {
                    self.add(file, Signal::Title, value);
                }
                if occurrences.is_defined {
                    let value = keyword.weight * in_names * saturated(1.0, lengths[file].sqrt());
                    self.add(file, Signal::DefinedWords, value);
                }
            }
            for (field, signal) in [
                (Field::FileName, Signal::FileName),
                (Field::WholeFileName, Signal::WholeFileName),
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

    /// Returns the names' rarities.
    fn add_names(&mut self) -> Vec<f32> {
        let mut rarities = Vec::new();
        for name in &self.question.names {
            let mut postings = self.index.postings(name.term);
            postings.retain(|it| it.1.is_defined);
            let rarity = rarity(postings.len(), self.texts.len());
            let value = name.weight * rarity / (postings.len() as f32).sqrt();
            postings
                .iter()
                .for_each(|it| self.add(it.0, Signal::DefinedNames, value));
            rarities.push(rarity);
        }
        rarities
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
            // A module is often named only to import from it.
            let strength = if place.file_name.is_some() { 1.0 } else { 0.5 };
            for &file in &meant {
                let signal = &mut self.signals[*file][Signal::Named as usize];
                *signal = signal.max(strength * place.weight / meant.len() as f32);
                found.entry(*file).or_default().push(position);
            }
        }
        found
    }

    /// Scales the sums by the best of the files that the question is after.
    fn normalize(&mut self) {
        let is_wanted = |role| prior(self.question, role) >= 0.0;
        let mut best = [[0.0; SUMS]; 2];
        for (signals, (role, _)) in self.signals.iter().zip(&self.texts) {
            for (best, signal) in best[usize::from(is_wanted(*role))].iter_mut().zip(signals) {
                *best = signal.max(*best);
            }
        }
        let scales: [f32; SUMS] =
            std::array::from_fn(|it| best[1][it].max(best[0][it] / 2.0).max(1.0));
        if std::env::var_os("DUMP").is_some() { println!("S\t{:?}", scales); } // TUNE
        for signals in &mut self.signals {
            for (signal, scale) in signals.iter_mut().zip(scales) {
                *signal /= scale;
            }
        }
    }

    /// Tests are written in the user's words more often than the code is.
    fn add_tests(&mut self, matching: &[usize]) {
        let with_role = |role| {
            let texts = &self.texts;
            matching
                .iter()
                .copied()
                .filter(move |it| texts[*it].0 == role)
        };
        let score = |file: usize| (weigh(&self.signals[file], &WEIGHTS), file);
        let mut tests = Vec::from_iter(with_role(Role::Test).map(score));
        keep_best(&mut tests, VOTING_TESTS);
        let path = |file: usize| self.index.files[file].0.as_bytes();
        let modules = Vec::from_iter(tests.iter().map(|it| tested_module(path(it.1))));
        for file in with_role(Role::Source) {
            let module = folders_and_module(path(file)).1;
            if let Some(rank) = modules.iter().position(|it| *it == module) {
                self.signals[file][Signal::Tested as usize] = 1.0 / (1.0 + rank as f32).sqrt();
            }
        }
    }
}
