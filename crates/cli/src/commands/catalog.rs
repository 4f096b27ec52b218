use std::process::ExitCode;

use toolscout_search::{Outage, catalog_file};

use super::exit_code;
use crate::output::{complain, print_json};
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
            engine.settle().await;
            print_json(&catalog_file::write(engine.snapshot().catalog()))?;
            let outages = engine.outages();
            if !outages.is_empty() {
                complain(Outage::describe(&outages).trim_end());
            }
            Ok(exit_code(outages.is_empty()))
        });
        outcome.await
    }
}
