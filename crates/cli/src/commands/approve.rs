use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use toolscout_engine::Engine;

use crate::output::print_text;
use crate::sources::ConfigFlags;
use crate::{changes, terminal};

/// Accept a server's changed tool definitions
///
/// It needs a terminal, so that an agent with a shell cannot simply approve itself.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolscout approve -c .mcp.json github")]
pub struct Approve {
    #[command(flatten)]
    config: ConfigFlags,
    /// Instead, take back every "always allow" that was given to its tools
    #[arg(long)]
    forget: bool,
    server: String,
}

impl Approve {
    pub async fn run(self) -> Result<ExitCode> {
        let mut sources = self.config.load()?;
        sources.narrow_to(std::slice::from_ref(&self.server))?;
        if !self.forget {
            terminal::require()
                .map_err(|why| anyhow!("approve is for a person to run, and {why}"))?;
        }
        sources.run(ExitCode::FAILURE, async |engine| self.approve(engine).await).await
    }

    async fn approve(&self, engine: &Engine) -> Result<ExitCode> {
        let name = &self.server;
        let upstream = engine.upstream(name).with_context(|| format!("{name} is disabled"))?;
        if self.forget {
            upstream.pins().forget_answers()?;
            print_text(format!("The tools of {name} will be asked about again."))?;
            return Ok(ExitCode::SUCCESS);
        }
        // A gateway in another folder has its own cached list, which may be newer than ours.
        upstream.lease(None).await.ok();
        let status = upstream.status();
        let (server, _) = status
            .listed
            .with_context(|| format!("{name} has no list: {}", status.error.unwrap_or_default()))?;
        let shown = match upstream.pins().changes(&server) {
            Ok(changes)
                if changes.is_empty()
                    && !server.tools.iter().any(|tool| upstream.trust().doubts(tool)) =>
            {
                print_text(format!("No tool of {name} has changed."))?;
                return Ok(ExitCode::SUCCESS);
            }
            Ok(changes) => changes::describe(&changes),
            Err(error) => format!("{error}\n"),
        };
        let question = format!("{shown}Accept the tools of {name} as they are now? [y/N]");
        let answer = tokio::task::spawn_blocking(move || terminal::ask(&question)).await?;
        if answer.map_err(anyhow::Error::msg)? != Some('y') {
            return Ok(ExitCode::FAILURE);
        }
        upstream.pins().approve(&server)?;
        print_text(format!("Approved {name}."))?;
        Ok(ExitCode::SUCCESS)
    }
}
