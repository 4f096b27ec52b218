use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, io};

use anyhow::Context;
use clap::CommandFactory;

use crate::Cli;

/// Print the man page, or write one for each command
#[derive(clap::Args)]
#[command(after_help = "Examples:
  toolscout man > toolscout.1
  toolscout man --out ~/.local/share/man/man1")]
pub struct Man {
    /// Write toolscout.1 and a page for each command into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Man {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let command = Cli::command().disable_help_subcommand(true);
        match self.out {
            Some(folder) => fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(command, &folder))
                .with_context(|| format!("cannot write to {}", folder.display()))?,
            None => clap_mangen::Man::new(command).render(&mut io::stdout())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
