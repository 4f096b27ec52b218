use std::process::ExitCode;

use toolscout_search::catalog_file;

use super::{exit_code, report_outages};
use crate::output::print_json;
use crate::progress::wait_for_lists;
use crate::sources::ToolFlags;

/// Print the servers' tools as a catalog file
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolscout catalog -c .mcp.json > tools.json")]
pub struct Catalog {
    #[command(flatten)]
    tools: ToolFlags,
    /// Changes nothing: a catalog is JSON
    #[arg(long)]
    json: bool,
}

impl Catalog {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let outcome = self.tools.load()?.run(ExitCode::FAILURE, async |engine| {
            wait_for_lists(engine).await;
            print_json(&catalog_file::write(engine.snapshot().catalog()))?;
            Ok(exit_code(!report_outages(engine)))
        });
        outcome.await
    }
}
