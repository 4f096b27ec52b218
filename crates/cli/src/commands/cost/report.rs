//! The figures.

use std::cmp::Reverse;

use serde::Serialize;
use toolscout_config::Settings;
use toolscout_engine::Engine;
use toolscout_search::{Answer, Index, Query, tidy};

use crate::tokens::{self, count_tokens};

/// Answers stay in the context, so deferral pays only if it leaves room for a task's searches.
pub const SEARCHES_IN_A_TASK: usize = 3;
const SAMPLED_SEARCHES: usize = 24;
const MAX_RESULTS: usize = 5;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub tokenizer: &'static str,
    pub context_window: usize,
    pub tools: usize,
    pub all_loaded: usize,
    pub names_only: usize,
    pub through_toolscout: usize,
    /// The part of the last two that is always-loaded tools.
    pub always_loaded: usize,
    pub search_answer: usize,
    /// How many answers fit into the saving.
    pub break_even_searches: usize,
    pub deferral_pays: bool,
    /// Whether the setting `toolSearch` defers this catalog.
    pub defers: bool,
    pub servers: Vec<ServerCost>,
    pub heaviest_tools: Vec<ToolCost>,
}

#[derive(Serialize)]
pub struct ServerCost {
    pub name: String,
    pub tools: usize,
    pub tokens: usize,
}

#[derive(Serialize)]
pub struct ToolCost {
    pub name: String,
    pub tokens: usize,
}

impl Report {
    pub fn of(engine: &Engine, top: usize) -> Self {
        let (snapshot, settings) = (engine.snapshot(), &engine.config().settings);
        let catalog = snapshot.catalog();
        let weights: Vec<_> = catalog.entries().iter().map(tokens::tool_tokens).collect();
        let servers = catalog.servers().map(|(server, ids)| ServerCost {
            name: server.name.clone(),
            tools: ids.len(),
            tokens: weights[ids].iter().sum::<usize>() + tokens::instruction_tokens(server),
        });
        let mut servers: Vec<_> = servers.collect();
        servers.sort_by_key(|server| Reverse(server.tokens));
        let mut heaviest: Vec<_> = catalog.entries().iter().zip(weights).collect();
        heaviest.sort_by_key(|&(_, tokens)| Reverse(tokens));
        let heaviest = heaviest.into_iter().take(top);

        let all_loaded = tokens::all_loaded(catalog);
        let through_toolscout = tokens::through_toolscout(catalog, settings.overview_tokens);
        let search_answer = mean_answer(&snapshot.index, settings);
        let break_even_searches =
            all_loaded.saturating_sub(through_toolscout) / search_answer.max(1);
        Self {
            tokenizer: tokens::TOKENIZER,
            context_window: settings.context_window,
            tools: catalog.entries().len(),
            all_loaded,
            names_only: tokens::names_only(catalog),
            through_toolscout,
            always_loaded: tokens::always_loaded(catalog),
            search_answer,
            break_even_searches,
            deferral_pays: break_even_searches >= SEARCHES_IN_A_TASK,
            defers: engine.defers().unwrap_or(true),
            servers,
            heaviest_tools: heaviest
                .map(|(entry, tokens)| ToolCost { name: entry.name().to_owned(), tokens })
                .collect(),
        }
    }
}

/// Searches by words for tools from all over the catalog, each by the gist of its description.
fn mean_answer(index: &Index, settings: &Settings) -> usize {
    let catalog = index.catalog();
    let step = catalog.entries().len().div_ceil(SAMPLED_SEARCHES).max(1);
    let sizes = catalog.entries().iter().step_by(step).map(|entry| {
        let gist = tidy::gist(entry.tool().description(), 80);
        let text = if gist.is_empty() { entry.name().to_owned() } else { gist };
        let query = Query::Ranked { required: Vec::new(), text };
        let results = &index.search(&query, MAX_RESULTS + Answer::RUNNERS_UP);
        let budget = settings.answer;
        let answer = Answer { catalog, results, max_results: MAX_RESULTS, budget, outages: &[] };
        count_tokens(&answer.render())
    });
    let sizes: Vec<_> = sizes.collect();
    sizes.iter().sum::<usize>() / sizes.len().max(1)
}
