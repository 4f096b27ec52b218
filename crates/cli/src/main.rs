//! The `toolscout` binary.

mod changes;
mod commands;
mod output;
mod progress;
mod signals;
mod sources;
mod terminal;
mod tokens;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;
use tracing::level_filters::LevelFilter;

use crate::commands::Command;

/// Tool search for AI agents: keeps MCP tool definitions out of the context until they are needed.
#[derive(Parser)]
#[command(name = "toolscout", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    start_logging();
    match run(cli.command) {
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
            output::complain(&format!("error: {error:#}"));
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

/// Standard output belongs to the protocol, so logs go to standard error.
fn start_logging() {
    let level = std::env::var("TOOLSCOUT_LOG").ok().and_then(|level| level.parse().ok());
    tracing_subscriber::fmt()
        .with_max_level(level.unwrap_or(LevelFilter::WARN))
        .with_writer(std::io::stderr)
        .log_internal_errors(false)
        .with_target(false)
        .without_time()
        .init();
}
