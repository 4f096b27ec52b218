use std::process::ExitCode;

use anyhow::ensure;

use super::status::report;
use crate::health::Health;
use crate::sources::ConfigFlags;

/// Start servers and list their tools anew
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  toolscout refresh\n  toolscout refresh -c .mcp.json github")]
pub struct Refresh {
    #[command(flatten)]
    config: ConfigFlags,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Which servers [default: all]
    #[arg(value_name = "SERVER")]
    servers: Vec<String>,
}

impl Refresh {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let mut sources = self.config.load()?;
        for name in &self.servers {
            let enable = sources.config.command_line("enable", name);
            ensure!(!sources.server(name)?.disabled, "{name} is disabled: run `{enable}`");
        }
        sources.narrow_to(&self.servers)?;
        let outcome = sources.run(ExitCode::FAILURE, async |engine| {
            let mut health = Health::of(engine, |_| true).await;
            health.servers.retain(|it| self.servers.is_empty() || self.servers.contains(&it.name));
            report(engine, &health, self.json)
        });
        outcome.await
    }
}
