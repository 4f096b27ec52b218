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
    scores.for_each(|(number, score)| {
        if score > floor {
            best.push((number, score));
            // Pruning in batches keeps the work linear, and soon lets most scores skip the push.
            if best.len() > limit.saturating_mul(2) {
                floor = best.select_nth_unstable_by(limit, order).1.1;
                best.truncate(limit);
            }
        }
    });
    best.sort_unstable_by(order);
    best.truncate(limit);
    best
}

/// Like [`best`], for the scores of all numbers from 0 up.
pub(crate) fn best_of_all(scores: &[f32], limit: usize, floor: f32) -> Vec<(usize, f32)> {
    const GROUPS: usize = 128;
    const RUN: usize = 16;

    // The best of `limit` different groups are that many scores, so no lower one can matter. Both
    // passes are vectorised, and leave little more than `limit` scores to be compared one by one.
    let mut tops = [floor; GROUPS];
    for row in scores.chunks(GROUPS) {
        tops.iter_mut().zip(row).for_each(|(top, &it)| *top = if it > *top { it } else { *top });
    }
    let floor = match GROUPS.checked_sub(limit.max(1)) {
        Some(place) => floor.max(tops.select_nth_unstable_by(place, f32::total_cmp).1.next_down()),
        None => floor,
    };
    let runs = (0..).step_by(RUN).zip(scores.chunks(RUN));
    let runs = runs.filter(|(_, run)| run.iter().fold(false, |any, &score| any | (score > floor)));
    best(runs.flat_map(|(first, run)| (first..).zip(run.iter().copied())), limit, floor)
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn the_shortcut_finds_what_a_sort_finds(
        levels in proptest::collection::vec(-3..40_i8, 0..900),
        limit in 0..200_usize,
    ) {
        let scores: Vec<_> = levels.into_iter().map(f32::from).collect();
        let mut sorted: Vec<_> = scores.iter().copied().enumerate().collect();
        sorted.retain(|&(_, score)| score > 0.0);
        sorted.sort_by(|a, b| b.1.total_cmp(&a.1));
        sorted.truncate(limit);
        proptest::prop_assert_eq!(best_of_all(&scores, limit, 0.0), sorted);
    }
}
