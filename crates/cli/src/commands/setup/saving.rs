//! What the moved servers cost each turn, before and after.

use anyhow::Result;
use serde::Serialize;
use toolscout_clients::setup::{Move, Setup};
use toolscout_clients::{Client, Machine};
use toolscout_config::{Config, ConfigFile};
use toolscout_search::{Catalog, names, tidy};

use super::trial::with_engine;
use crate::commands::doctor::claude_code;
use crate::output::{counted, grouped};
use crate::progress::get_ready;
use crate::style::{FAINT, GOOD, STRONG, Text, paint};
use crate::tokens::{self, TOKENIZER};

/// Where Codex cuts the line that it takes from a server's instructions.
const CODEX_LINE_CHARS: usize = 250;

#[derive(Serialize)]
pub struct Saving {
    tools: usize,
    before: usize,
    after: usize,
    /// What the client sent before.
    loading: &'static str,
    tokenizer: &'static str,
}

/// Also fetches the model and indexes the tools, so that the client's first search need not.
pub async fn warm_and_measure(setup: &Setup, it: &Move, notes: &mut Vec<String>) -> Result<Saving> {
    let config = Config::load(std::slice::from_ref(&it.profile), &it.environment)?;
    let measure = with_engine(setup, config, async |engine| {
        notes.extend(
            get_ready(engine).await.map(|why| format!("search is by words alone for now: {why}")),
        );
        let (snapshot, settings) = (engine.snapshot(), &engine.config().settings);
        let catalog = snapshot.catalog();
        let defers = || {
            let mode = claude_code::deferral(&setup.machine);
            mode.decide(catalog, true, settings.context_window) == Some(true)
        };
        let (before, loading) = match it.client {
            Client::ClaudeCode if defers() => (tokens::names_only(catalog), "names only"),
            Client::Cursor => (tokens::names_only(catalog), "names only"),
            Client::Codex if codex_searches(&setup.machine) => {
                (line_per_server(catalog), "a line for each server")
            }
            _ => (tokens::all_loaded(catalog), "every definition"),
        };
        let after = tokens::through_toolscout(catalog, settings.overview_tokens);
        Saving { tools: catalog.entries().len(), before, after, loading, tokenizer: TOKENIZER }
    });
    measure.await
}

/// Codex searches only with the models that it knows, or is told about.
fn codex_searches(machine: &Machine) -> bool {
    let files = Client::Codex.settings_files(machine).into_iter().rev();
    let settings: Vec<_> = files.filter_map(|(_, file)| ConfigFile::open(&file).ok()).collect();
    let setting = |key| settings.iter().find_map(|file| file.get(&[key]).as_str());
    setting("model").is_none_or(|model| model.starts_with("gpt-") && !model.starts_with("gpt-oss"))
        || setting("model_catalog_json").is_some()
}

fn line_per_server(catalog: &Catalog) -> usize {
    let lines = catalog.servers().map(|(server, _)| {
        let line =
            tidy::cut(server.instructions.lines().next().unwrap_or_default(), CODEX_LINE_CHARS);
        format!("- {}{}: {line}\n", names::CLIENT_PREFIX, server.name)
    });
    tokens::count_tokens(&lines.collect::<String>())
}

impl Saving {
    pub fn describe(&self) -> Text {
        let Self { tools, before, after, loading, tokenizer } = *self;
        let verdict = match (before.saturating_sub(after) * 100).checked_div(before) {
            Some(percent @ 1..) => paint(GOOD, format!("{percent}% less")),
            _ => {
                "no saving; what you gain is better search, and servers that start only when called"
                    .into()
            }
        };
        Text::from(format!("Tokens a turn for {}: ", counted(tools, "tool")))
            + paint(STRONG, grouped(before))
            + format!(" before ({loading}), ")
            + paint(STRONG, grouped(after))
            + " after: "
            + verdict
            + paint(FAINT, format!("\n  Counted with {tokenizer}; an estimate for other models."))
    }
}
