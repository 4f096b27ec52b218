//! Tools that lose a search for their own description to a near twin.

use std::collections::HashSet;
use std::sync::Arc;

use toolscout_search::{Catalog, Index, Query, Server, terms, tidy};

use crate::subject::quoted;
use crate::{Findings, Rule, Subject};

const GIST_CHARS: usize = 200;

/// A search for each tool among all would take quadratic time, so a larger server is searched in
/// blocks, with like descriptions side by side.
const BLOCK: usize = 256;

/// The share of their words that near twins have in common.
const LIKENESS: f64 = 0.6;

pub(super) fn check(tools: &[Subject], findings: &mut Findings<'_>) {
    // A deprecated tool should lose to its successor.
    let current =
        tools.iter().filter(|tool| !tool.description().to_lowercase().contains("deprecated"));
    let gists = current.map(|tool| (tidy::gist(tool.description(), GIST_CHARS), tool));
    let mut gists: Vec<_> = gists.filter(|(gist, _)| !gist.is_empty()).collect();
    if gists.len() > BLOCK {
        gists.sort_by(|a, b| a.0.cmp(&b.0));
    }
    for block in gists.chunks(BLOCK).filter(|block| block.len() > 1) {
        let tools = block.iter().map(|(_, subject)| subject.tool.clone()).collect();
        let server = Arc::new(Server { tools, ..Server::default() });
        let index = Index::new(Catalog::new(vec![server]).into());
        for (own, (gist, tool)) in block.iter().enumerate() {
            let query = Query::Ranked { required: Vec::new(), text: gist.clone() };
            let results = index.search(&query, 1);
            // A description that names another tool is pointing at it on purpose.
            let first = results.hits.first().filter(|hit| hit.tool != own && results.named == 0);
            let Some((twin_gist, twin)) = first.map(|hit| &block[hit.tool]) else { continue };
            if likeness(gist, twin_gist) >= LIKENESS {
                let (own, twin) = (quoted(gist), quoted(twin.name()));
                let message = format!("a search for its opening words, {own}, finds {twin} first");
                findings.on(tool, Rule::Outranked, message);
            }
        }
    }
}

fn likeness(one: &str, other: &str) -> f64 {
    let [one, other] = [one, other].map(|text| HashSet::<String>::from_iter(terms(text)));
    one.intersection(&other).count() as f64 / one.union(&other).count().max(1) as f64
}
