//! The `toolscout` binary.

mod changes;
mod commands;
mod gateways;
mod health;
mod listening;
mod logging;
mod output;
mod progress;
mod signals;
mod sources;
mod style;
mod terminal;
mod tokens;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

use crate::commands::Command;

/// Tool search for AI agents: keeps MCP tool definitions out of the context until they are needed.
#[derive(Parser)]
#[command(name = "toolscout", version, max_term_width = 100, styles = style::HELP)]
#[command(after_help = "Examples:
  toolscout setup                  # move your clients' servers behind the gateway
  toolscout cost -c .mcp.json      # see what their tools cost
  toolscout search create an issue
  toolscout doctor")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let logging = logging::Logging::start();
    let outcome = run(cli.command);
    logging.finish();
    match outcome {
        Ok(code) => code,
        // Whoever reads our output, such as `head`, has had enough.
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|e| e.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            output::report_error(error);
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    // On one thread a relayed message is read, routed and written without a thread switch.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(command.run());
    runtime.block_on(toolscout_oauth::finish_refreshes());
    // A thread that is blocked on reading the terminal must not keep us alive.
    runtime.shutdown_background();
    outcome
}
