//! The arithmetic that all stages of the ranking share.
//!
//! A score is a weighted sum of signals, and reads as log-odds: one point more is about e times as
//! likely to be what was meant.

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

/// Scales each of the first `columns` signals so that its best row has 1, since their sizes depend
/// on the question's length. A best value under `floor` is weak evidence, and stays under 1.
pub(crate) fn normalize<const N: usize>(rows: &mut [[f32; N]], columns: usize, floor: f32) {
    for column in 0..columns {
        let best = rows.iter().map(|it| it[column]).fold(floor, f32::max);
        rows.iter_mut().for_each(|it| it[column] /= best);
    }
}

pub(crate) fn weigh<const N: usize>(signals: &[f32; N], weights: &[f32; N]) -> f32 {
    signals.iter().zip(weights).map(|(a, b)| a * b).sum()
}
