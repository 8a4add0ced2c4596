//! Finds where a question's words and phrases are in one text, and scores runs of its lines.

use crate::chunks::Chunk;
use crate::question::Question;
use crate::scoring::{rarity, saturated};
use crate::terms::tokenize;

/// A run of lines with this many words counts as being of average length.
const AVERAGE_WORDS: f32 = 120.0;
/// This many words in the question's order are a quotation, such as an error message.
const MIN_QUOTED_WORDS: usize = 4;

/// This puts rarities within a file on the scale of those within a project.
const TYPICAL_RARITY: f32 = 4.0;

struct Hit {
    line: u32,
    keyword: u32,
    /// The keyword just before this one, if the question has the two in that order.
    after: Option<u32>,
}

pub(crate) struct Matches {
    hits: Vec<Hit>,
    /// The lines that the question quotes, each with the rarity of the quoted words.
    quotations: Vec<(usize, f32)>,
    /// Holds the number of words up to the end of each line, after a 0.
    words: Vec<u32>,
}

/// How well some lines match.
#[derive(Clone, Copy, Default)]
pub(crate) struct Relevance {
    /// BM25 of the whole question.
    pub text: f32,
    /// BM25 of its title.
    pub title: f32,
    /// The rarity of the pairs of words that are in the question's order.
    pub pairs: f32,
    /// The rarity of the best quotation.
    pub quotation: f32,
}

/// How well a chunk matches, by the rarity of words within its own file.
#[derive(Clone, Copy, Default)]
pub(crate) struct Distinction {
    /// BM25 of the whole question.
    pub text: f32,
    /// The rarity, in both the file and the project, of the title's words that the chunk has at all.
    pub coverage: f32,
}

impl Matches {
    pub fn new(question: &Question, rarities: &[f32], lines: &[&str]) -> Self {
        let (mut hits, mut quotations, mut words) = (Vec::new(), Vec::new(), vec![0]);
        let mut count = 0;
        for (line, text) in (1..).zip(lines) {
            let (mut previous, mut run, mut run_rarity, mut quoted) = (None, 0, 0.0, 0.0f32);
            tokenize(text.as_bytes(), |token| {
                let (keyword, mut after) = (question.positions.get(&token.term).copied(), None);
                if !token.is_compound {
                    count += 1;
                    let pair = std::mem::replace(&mut previous, keyword).zip(keyword);
                    after = pair
                        .filter(|it| question.pairs.contains(it))
                        .map(|it| it.0 as u32);
                    if after.is_none() {
                        (run, run_rarity) = (0, 0.0);
                    }
                    run += 1;
                    run_rarity += keyword.map_or(0.0, |it| rarities[it]);
                    if run >= MIN_QUOTED_WORDS {
                        quoted = quoted.max(run_rarity);
                    }
                }
                let keyword = keyword.filter(|it| rarities[*it] > 0.0).map(|it| it as u32);
                hits.extend(keyword.map(|keyword| Hit {
                    line,
                    keyword,
                    after,
                }));
            });
            quotations.extend((quoted > 0.0).then_some((line as usize, quoted)));
            words.push(count);
        }
        Self {
            hits,
            quotations,
            words,
        }
    }

    pub fn words(&self, first: usize, last: usize) -> u32 {
        self.words[last] - self.words[first - 1]
    }

    pub fn has_hits(&self, line: usize) -> bool {
        (self.hits.binary_search_by_key(&line, |it| it.line as usize)).is_ok()
    }

    fn sorted_hits(&self, first: usize, last: usize) -> Vec<(u32, Option<u32>)> {
        let start = self.hits.partition_point(|it| (it.line as usize) < first);
        let end = self.hits.partition_point(|it| it.line as usize <= last);
        let mut hits = Vec::from_iter(
            self.hits[start..end]
                .iter()
                .map(|it| (it.keyword, it.after)),
        );
        hits.sort_unstable();
        hits
    }

    /// Scores each of the text's chunks by the words that set it apart from the others. A file's
    /// topic is rare in the project, but is all over the file.
    pub fn distinctions(
        &self,
        question: &Question,
        rarities: &[f32],
        chunks: &[Chunk],
    ) -> Vec<Distinction> {
        let counts = Vec::from_iter(chunks.iter().map(|chunk| {
            let hits = self.sorted_hits(chunk.first, chunk.last);
            let runs = hits.chunk_by(|a, b| a.0 == b.0);
            Vec::from_iter(runs.map(|it| (it[0].0 as usize, it.len() as f32)))
        }));
        let mut holders = vec![0; question.keywords.len()];
        counts.iter().flatten().for_each(|it| holders[it.0] += 1);
        let distinction = |(chunk, counts): (&Chunk, Vec<(usize, f32)>)| {
            let length = self.words(chunk.first, chunk.last) as f32 / AVERAGE_WORDS;
            let mut sums = Distinction::default();
            for (position, count) in counts {
                let keyword = &question.keywords[position];
                let local = rarity(holders[position], chunks.len()) / rarity(1, chunks.len());
                sums.text += keyword.weight * local * TYPICAL_RARITY * saturated(count, length);
                if keyword.is_in_title {
                    sums.coverage += keyword.weight * local * rarities[position];
                }
            }
            sums
        };
        chunks.iter().zip(counts).map(distinction).collect()
    }

    pub fn relevance(
        &self,
        question: &Question,
        rarities: &[f32],
        first: usize,
        last: usize,
    ) -> Relevance {
        let hits = self.sorted_hits(first, last);
        let length = self.words(first, last) as f32 / AVERAGE_WORDS;
        let worth = |it: u32| question.keywords[it as usize].weight * rarities[it as usize];
        let mut relevance = Relevance::default();
        for same in hits.chunk_by(|a, b| a.0 == b.0) {
            let keyword = same[0].0;
            let value = worth(keyword) * saturated(same.len() as f32, length);
            relevance.text += value;
            if question.keywords[keyword as usize].is_in_title {
                relevance.title += value;
            }
            let before = same.chunk_by(|a, b| a == b).filter_map(|it| it[0].1);
            relevance.pairs += before.map(|it| worth(it).min(worth(keyword))).sum::<f32>();
        }
        let start = self.quotations.partition_point(|it| it.0 < first);
        let quotations = self.quotations[start..]
            .iter()
            .take_while(|it| it.0 <= last);
        relevance.quotation = quotations.map(|it| it.1).fold(0.0, f32::max);
        relevance
    }
}
