//! Reads a question: its weighted terms, and the names, phrases and places in it.

mod boilerplate;
mod intent;
mod places;
mod vocabulary;

use std::ops::Range;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use regex::Regex;

pub(crate) use self::intent::{Form, Intent, Interest};
pub(crate) use self::places::Place;
use crate::terms::{Field, Term, Token, identifiers, tokenize};

/// The first line of a report says what it is about, so its words count this much more.
pub(crate) const TITLE_WEIGHT: f32 = 1.4;
/// A word that a report's text puts in backquotes counts this much more.
const QUOTED_WEIGHT: f32 = 1.6;
/// A word that only says what kind of work is wanted counts this much.
const TASK_WORD_WEIGHT: f32 = 0.3;
/// A term that the question only suggests, as a synonym or by joining two words, counts this much.
const SUGGESTED_WEIGHT: f32 = 0.3;
/// A plain word may be a name too, and counts this much as one.
const PLAIN_NAME_WEIGHT: f32 = 0.3;
/// A question with more words than this is a report, whose first line or words are its title.
const MAX_TITLE_WORDS: usize = 48;

/// A term of the question.
pub(crate) struct Keyword {
    pub term: Term,
    /// This is 0 for a stop word, which counts only within a phrase.
    pub weight: f32,
    pub is_in_title: bool,
}

/// An identifier of the question, which some file may define.
pub(crate) struct Name {
    pub text: String,
    /// The term under which the index has the files that define it.
    pub term: Term,
    pub weight: f32,
}

pub(crate) struct Question {
    pub keywords: Vec<Keyword>,
    /// Maps a term to its position in `keywords`.
    pub positions: HashMap<Term, usize>,
    /// The positions of each two words that follow each other.
    pub pairs: HashSet<(usize, usize)>,
    pub names: Vec<Name>,
    pub places: Vec<Place>,
    /// The words of a prefix such as `parser:` or `fix(parser):`.
    pub topics: Vec<Term>,
    pub intent: Intent,
}

impl Question {
    pub fn new(text: &str) -> Self {
        let text = text.trim();
        let overflow = identifiers(text.as_bytes()).nth(MAX_TITLE_WORDS);
        let first_line = text.find('\n').unwrap_or(text.len());
        let title = &text[..overflow
            .as_ref()
            .map_or(text.len(), |it| it.start.min(first_line))];
        let places = places::places(text);
        let body = boilerplate::without_boilerplate(&text[title.len()..]);
        let text = &format!("{title}{body}");
        let mut question = Self {
            keywords: Vec::new(),
            positions: HashMap::default(),
            pairs: HashSet::default(),
            names: names(text, title.len()),
            places,
            topics: places::topics(title),
            intent: Intent::of(title, overflow.is_some()),
        };
        let mut tokens = Vec::new();
        tokenize(text.as_bytes(), |token| tokens.push(token));
        question.add_words(text, title.len(), &tokens);
        question.add_joined_words(text, title.len(), &tokens);
        question.add_synonyms();
        question
    }

    /// Sums what the words of `name` are worth that pass `counts`, less if it has others too.
    pub fn worth_of_name(&self, name: &str, rarities: &[f32], counts: fn(&Keyword) -> bool) -> f32 {
        let (mut worth, mut asked, mut all) = (0.0, 0.0, 0.0f32);
        tokenize(name.as_bytes(), |token| {
            all += 1.0;
            if let Some(&position) = self.positions.get(&token.term)
                && counts(&self.keywords[position])
            {
                worth += self.keywords[position].weight * rarities[position];
                asked += 1.0;
            }
        });
        worth * (asked / all.max(1.0)).sqrt()
    }

    fn add_words(&mut self, text: &str, title_end: usize, tokens: &[Token]) {
        let is_stop_word = |it: &Token| vocabulary::is_stop_word(&text[it.bytes.clone()]);
        let has_other_words = !tokens.iter().all(is_stop_word);
        let (mut counts, mut previous) = (HashMap::<usize, f32>::default(), None);
        let (spans, mut quoted) = (code_spans(text, title_end), HashSet::default());
        for token in tokens {
            let is_in_title = token.bytes.start < title_end;
            let position = self.add(token.term, 0.0, is_in_title);
            let span = spans.get(spans.partition_point(|it| it.end <= token.bytes.start));
            if span.is_some_and(|it| it.contains(&token.bytes.start)) {
                quoted.insert(position);
            }
            if !token.is_compound {
                self.pairs
                    .extend(previous.replace(position).map(|it| (it, position)));
            }
            *counts.entry(position).or_default() += match &text[token.bytes.clone()] {
                _ if has_other_words && is_stop_word(token) => 0.0,
                word if vocabulary::is_task_word(word) => TASK_WORD_WEIGHT,
                _ => 1.0,
            };
        }
        for (position, count) in counts {
            let keyword = &mut self.keywords[position];
            keyword.weight = repeated(count) * emphasis(keyword.is_in_title);
            if quoted.contains(&position) {
                keyword.weight *= QUOTED_WEIGHT;
            }
        }
    }

    /// "Keep alive" and `--keep-alive` may be `keepAlive` in the code.
    fn add_joined_words(&mut self, text: &str, title_end: usize, tokens: &[Token]) {
        let words = Vec::from_iter(tokens.iter().filter(|it| !it.is_compound));
        for run in words.windows(2).chain(words.windows(3)) {
            let whole = &text[run[0].bytes.start..run[run.len() - 1].bytes.end];
            let is_in_title = run[0].bytes.start < title_end;
            let is_joined = |c: char| c.is_alphanumeric() || c == '-' || c == ' ' && is_in_title;
            if whole.chars().all(is_joined) {
                let term = Term::of(whole.replace(' ', "").as_bytes());
                self.add(term, SUGGESTED_WEIGHT * emphasis(is_in_title), is_in_title);
            }
        }
    }

    fn add_synonyms(&mut self) {
        for row in vocabulary::synonyms() {
            let terms = row.map(|word| Term::of(word.as_bytes()));
            let asked = terms.clone().filter_map(|it| self.positions.get(&it));
            let in_title = asked
                .map(|it| &self.keywords[*it])
                .find(|it| it.is_in_title);
            if let Some(weight) = in_title.map(|it| it.weight * SUGGESTED_WEIGHT) {
                for term in terms {
                    self.add(term, weight, true);
                }
            }
        }
    }

    /// Returns the term's position. A term that is there already keeps its weight.
    fn add(&mut self, term: Term, weight: f32, is_in_title: bool) -> usize {
        *self.positions.entry(term).or_insert_with(|| {
            self.keywords.push(Keyword {
                term,
                weight,
                is_in_title,
            });
            self.keywords.len() - 1
        })
    }
}

/// Lists in order what stands between two backquotes on one line, from `start` on.
fn code_spans(text: &str, start: usize) -> Vec<Range<usize>> {
    static SPAN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("`[^`\n]+`").expect("the pattern is valid"));
    let spans = SPAN.find_iter(text).map(|it| it.range());
    spans.filter(|it| it.start >= start).collect()
}

/// Each repetition of a word adds less than the one before.
fn repeated(count: f32) -> f32 {
    if count > 1.0 { 1.0 + count.ln() } else { count }
}

fn emphasis(is_in_title: bool) -> f32 {
    if is_in_title { TITLE_WEIGHT } else { 1.0 }
}

/// Lists the identifiers that are written as code, and the plain words of the title.
fn names(text: &str, title_end: usize) -> Vec<Name> {
    let (mut names, mut positions) = (Vec::<Name>::new(), HashMap::default());
    for range in identifiers(text.as_bytes()) {
        let (before, word, after) = (
            &text[..range.start],
            &text[range.clone()],
            &text[range.end..],
        );
        let mut last = None;
        tokenize(word.as_bytes(), |token| last = Some(token));
        let Some(last) = last else { continue };
        let is_code = last.is_compound
            || word.starts_with('_')
            || before.ends_with(['`', '.', ':', '#'])
            || after.starts_with(['`', '(']);
        let is_in_title = range.start < title_end;
        let is_plain = !vocabulary::is_stop_word(word) && !vocabulary::is_task_word(word);
        let weight = match is_code {
            true if is_in_title => TITLE_WEIGHT,
            true => 1.0 / TITLE_WEIGHT,
            false if is_in_title && is_plain => PLAIN_NAME_WEIGHT * TITLE_WEIGHT,
            false => continue,
        };
        let position = *positions.entry(word).or_insert_with(|| {
            let term = match last.is_compound {
                true => last.term,
                false => last.term.within(Field::Name),
            };
            names.push(Name {
                text: word.to_owned(),
                term,
                weight,
            });
            names.len() - 1
        });
        names[position].weight = names[position].weight.max(weight);
    }
    names
}
