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
use crate::progress::{get_ready, wait_for_lists};
use crate::style::{DOUBTFUL, FAINT, GOOD, STRONG, Text, paint};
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

/// Fetches the model and indexes the tools, so that the client's first search need not.
pub async fn warm(setup: &Setup, it: &Move) -> Result<Option<String>> {
    let config = Config::load(std::slice::from_ref(&it.profile), &it.environment)?;
    let problem = with_engine(setup, config, async |engine| get_ready(engine).await).await?;
    Ok(problem.map(|why| format!("search is by words alone for now: {why}")))
}

/// For the profile as it would be.
pub async fn measure(setup: &Setup, it: &Move) -> Result<Saving> {
    let mut config = it.config()?;
    config.settings.model = None;
    let measure = with_engine(setup, config, async |engine| {
        wait_for_lists(engine).await;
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
    /// The tokens that the gateway adds to each turn, if it saves none.
    pub fn loss(&self) -> Option<usize> {
        self.after.checked_sub(self.before).filter(|&loss| loss > 0)
    }

    pub fn describe(&self) -> Text {
        let Self { tools, before, after, loading, tokenizer } = *self;
        let percent = (before.saturating_sub(after) * 100).checked_div(before).unwrap_or_default();
        let verdict = match self.loss() {
            None => paint(GOOD, format!("{percent}% less")),
            Some(loss) => {
                paint(DOUBTFUL, format!("{} more", grouped(loss)))
                    + "\n  The gateway costs tokens here. You gain search by meaning, and servers that start only when called."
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
