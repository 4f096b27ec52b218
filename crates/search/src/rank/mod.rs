//! How well each tool answers a text.

pub(crate) mod bm25;
mod confidence;
pub(crate) mod fields;
pub(crate) mod need;
mod profile;
mod ranker;
pub(crate) mod signals;
pub(crate) mod vocabulary;

pub use confidence::Confidence;
pub(crate) use ranker::Ranker;

/// The `limit` best of the `scores` above `floor`, best first. Ties go to the lower number.
pub(crate) fn best(
    scores: impl Iterator<Item = (usize, f32)>,
    limit: usize,
    mut floor: f32,
) -> Vec<(usize, f32)> {
    let order = |a: &(usize, f32), b: &(usize, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    let mut best = Vec::new();
    for (number, score) in scores {
        if score > floor {
            best.push((number, score));
            // Pruning in batches keeps the work linear, and soon lets most scores skip the push.
            if best.len() > limit.saturating_mul(2) {
                floor = best.select_nth_unstable_by(limit, order).1.1;
                best.truncate(limit);
            }
        }
    }
    best.sort_unstable_by(order);
    best.truncate(limit);
    best
}
