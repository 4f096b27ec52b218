//! How well each tool answers a text.

pub(crate) mod bm25;
pub(crate) mod fields;

use crate::{Hit, ToolId};

/// The `limit` best of `scores`, best first. Ties keep catalog order.
pub(crate) fn best(scores: impl Iterator<Item = (ToolId, f32)>, limit: usize) -> Vec<Hit> {
    let order = |a: &Hit, b: &Hit| b.score.total_cmp(&a.score).then(a.tool.cmp(&b.tool));
    let mut hits = Vec::new();
    let mut floor = 0.0;
    for (tool, score) in scores {
        if score > floor {
            hits.push(Hit { tool, score });
            // Pruning in batches keeps the work linear, and soon lets most tools skip the push.
            if hits.len() > limit.saturating_mul(2) {
                floor = hits.select_nth_unstable_by(limit, order).1.score;
                hits.truncate(limit);
            }
        }
    }
    hits.sort_unstable_by(order);
    hits.truncate(limit);
    hits
}
