use std::process::ExitCode;

use toolscout_gateway::Gateway;
use toolscout_mcp::stdio;
use toolscout_search::Deferral;

use crate::sources::ConfigFlags;

/// Run the MCP gateway on standard input and output
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolscout serve --config .mcp.json")]
pub struct Serve {
    #[command(flatten)]
    config: ConfigFlags,
    /// When to keep tools out of the context: true, false, auto or auto:N
    #[arg(long, value_name = "MODE")]
    tool_search: Option<Deferral>,
}

impl Serve {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let mut sources = self.config.load()?;
        if let Some(mode) = self.tool_search {
            sources.config.settings.tool_search = mode;
        }
        let outcome = sources.run(ExitCode::SUCCESS, async |engine| {
            let gateway = Gateway::new(engine.clone());
            // As a task, it wakes its requests' tasks without a round through the I/O driver.
            tokio::spawn(gateway.serve(stdio::input(), stdio::output())).await??;
            Ok(ExitCode::SUCCESS)
        });
        let outcome = outcome.await;
        stdio::restore();
        outcome
    }
}
