//! The arithmetic that all stages of the ranking share.
//!
//! A score is a weighted sum of signals, and reads as log-odds: one point more is about e times as
//! likely to be what was meant. The weights are those of a conditional logit model, fitted to
//! questions with known answers and rounded. `doc/benchmarks.md` says which.

/// How soon more occurrences of a term stop adding to a score.
const K1: f32 = 1.2;
/// How much a long text is discounted.
const B: f32 = 0.75;

/// BM25's inverse document frequency.
pub(crate) fn rarity(holders: usize, total: usize) -> f32 {
    let (holders, total) = (holders as f32, total.max(holders) as f32);
    (1.0 + (total - holders + 0.5) / (holders + 0.5)).ln()
}

/// BM25's term frequency, for a text that is `relative_length` times as long as the average.
pub(crate) fn saturated(count: f32, relative_length: f32) -> f32 {
    count * (K1 + 1.0) / (count + K1 * (1.0 - B + B * relative_length))
}

/// Scales a signal so that its best row has 1, since a sum's size depends on the question's length.
/// A best value under `floor` is weak evidence, and stays under 1.
pub(crate) fn normalize<'a, const N: usize>(
    rows: impl IntoIterator<Item = &'a mut [f32; N]>,
    signals: impl IntoIterator<Item = usize>,
    floor: f32,
) {
    let mut rows = Vec::from_iter(rows);
    for signal in signals {
        let best = rows.iter().map(|it| it[signal]).fold(floor, f32::max);
        rows.iter_mut().for_each(|it| it[signal] /= best);
    }
}

pub(crate) fn weigh<const N: usize>(signals: &[f32; N], weights: &[f32; N]) -> f32 {
    signals.iter().zip(weights).map(|(a, b)| a * b).sum()
}

/// Turns the scores of rivals into chances that add up to 1.
pub(crate) fn chances(scores: impl IntoIterator<Item = f32>) -> Vec<f32> {
    let scores = Vec::from_iter(scores);
    let best = scores.iter().copied().fold(f32::MIN, f32::max);
    let odds = scores.iter().map(|it| (it - best).exp());
    let total: f32 = odds.clone().sum();
    odds.map(|it| it / total).collect()
}

/// Declares a stage's `Signal`s with their `WEIGHTS`. `Signals` holds one value for each.
macro_rules! signals {
    ($($(#[$doc:meta])* $name:ident = $weight:literal,)*) => {
        #[derive(Clone, Copy)]
        enum Signal {
            $($(#[$doc])* $name,)*
        }
        type Signals = [f32; [$($weight),*].len()];
        const WEIGHTS: Signals = [$($weight),*];
    };
}
pub(crate) use signals;
