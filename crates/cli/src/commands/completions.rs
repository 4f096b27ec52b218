use std::io::{self, Write};
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::Cli;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Examples:
  toolscout completions bash > ~/.local/share/bash-completion/completions/toolscout
  toolscout completions zsh > ~/.zfunc/_toolscout
  toolscout completions fish > ~/.config/fish/completions/toolscout.fish")]
pub struct Completions {
    /// The shell to complete in
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        // The generator panics on a closed pipe, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "toolscout", &mut script);
        io::stdout().write_all(&script)?;
        Ok(ExitCode::SUCCESS)
    }
}
