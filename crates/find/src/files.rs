//! The second stage: reads the candidates, and prefers those whose matches lie close together.

use std::sync::Arc;

use vfs::text::Encoding;
use vfs::{Location, Vfs};

use crate::candidates::{Candidate, Candidates};
use crate::chunks::chunks;
use crate::matches::Matches;
use crate::question::Question;
use crate::scoring::{normalize, weigh};

/// The weights of the first stage's signals, now that the file's windows speak too.
const INDEX_WEIGHTS: crate::candidates::Signals =
    [1.0, 1.3, 0.5, 1.0, 0.8, 0.3, 1.8, 1.3, 0.8, 0.3];
/// The weights of the best window's text, title, pairs and quotation.
const WINDOW_WEIGHTS: [f32; 4] = [1.0, 1.6, 1.1, 1.0];

/// A file as it was ranked, with its secrets masked.
pub struct Text {
    pub location: Location,
    pub text: Arc<str>,
    pub encoding: Encoding,
}

pub(crate) struct File<'a> {
    pub candidate: &'a Candidate,
    pub text: Arc<Text>,
    pub matches: Matches,
    pub score: f32,
}

/// Returns the best file first. One that cannot be read any more is left out.
pub(crate) fn rank<'a>(
    question: &Question,
    candidates: &'a Candidates,
    open: impl Fn(&Candidate) -> Option<Text> + Sync,
) -> Vec<File<'a>> {
    let read = parallel::map(&Vec::from_iter(&candidates.files), |&candidate| {
        let text = Arc::new(open(candidate)?);
        let lines = Vec::from_iter(text.text.lines());
        let matches = Matches::new(question, &candidates.rarities, &lines);
        let mut best = [0.0f32; 4];
        for window in chunks(&text.text, &lines, None) {
            let it = matches.relevance(question, &candidates.rarities, window.first, window.last);
            for (best, value) in best
                .iter_mut()
                .zip([it.text, it.title, it.pairs, it.quotation])
            {
                *best = best.max(value);
            }
        }
        let score = weigh(&candidate.signals, &INDEX_WEIGHTS) + candidate.prior;
        Some((
            File {
                candidate,
                text,
                matches,
                score,
            },
            best,
        ))
    });
    let (mut files, mut windows): (Vec<_>, Vec<_>) = read.into_iter().flatten().unzip();
    normalize(&mut windows, 4, candidates.greatest_rarity);
    for (file, window) in files.iter_mut().zip(&windows) {
        if std::env::var_os("DUMP").is_some() { println!("F\t{}\t{}\t{}\t{:?}\t{:?}", file.candidate.path, file.candidate.role as u8, file.candidate.prior, file.candidate.signals, window); } // TUNE
        file.score += weigh(window, &WINDOW_WEIGHTS);
    }
    files.sort_by(|a, b| b.score.total_cmp(&a.score));
    files
}

impl Text {
    pub(crate) fn read(vfs: &Vfs, location: Location) -> Option<Self> {
        let bytes = vfs.read(&location).ok()?.bytes;
        let decoded = vfs::text::decode(&bytes);
        Some(Self {
            location,
            text: decoded.text.into(),
            encoding: decoded.encoding,
        })
    }
}
