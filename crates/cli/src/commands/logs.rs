use std::process::ExitCode;

use toolscout_servers::Log;

use crate::output::{complain, print_json, print_text};
use crate::sources::ConfigFlags;

/// Show a server's recent output, from any toolscout process
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolscout logs -c .mcp.json github")]
pub struct Logs {
    #[command(flatten)]
    config: ConfigFlags,
    /// How many lines to show
    #[arg(long, short = 'n', value_name = "N", default_value = "100")]
    lines: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
    server: String,
}

impl Logs {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let sources = self.config.load()?;
        let lines = Log::new(&sources.folders.cache, sources.server(&self.server)?).lines();
        let recent = &lines[lines.len().saturating_sub(self.lines)..];
        if self.json {
            print_json(&serde_json::json!({"server": self.server, "lines": recent}).to_string())?;
        } else if recent.is_empty() {
            complain(format!("{} has written nothing yet.", self.server));
        } else {
            print_text(recent.join("\n"))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}
