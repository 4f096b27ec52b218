mod chart;
mod report;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use self::report::Report;
use super::{exit_code, report_outages};
use crate::output::{print_json, print_text};
use crate::progress::wait_for_lists;
use crate::sources::ToolFlags;

/// Show what the tools cost in tokens, with and without toolscout
#[derive(clap::Args)]
#[command(after_help = "Examples:
  toolscout cost -c .mcp.json
  toolscout cost --catalog tools.json --context-window 32000 --json")]
pub struct Cost {
    #[command(flatten)]
    tools: ToolFlags,
    /// How many of the heaviest tools to show
    #[arg(long, short = 'n', value_name = "N", default_value = "10")]
    top: usize,
    /// The model's context window, in tokens [default: the setting contextWindow]
    #[arg(long, value_name = "TOKENS")]
    context_window: Option<NonZeroUsize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Cost {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let mut sources = self.tools.load()?;
        if let Some(tokens) = self.context_window {
            sources.config.settings.context_window = tokens.get();
        }
        let outcome = sources.run(ExitCode::FAILURE, async |engine| {
            wait_for_lists(engine).await;
            let report = Report::of(engine, self.top);
            if self.json {
                print_json(&serde_json::to_string(&report)?)?;
            } else {
                print_text(chart::draw(&report))?;
            }
            Ok(exit_code(!report_outages(engine)))
        });
        outcome.await
    }
}
