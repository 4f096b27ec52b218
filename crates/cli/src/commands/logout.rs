use std::process::ExitCode;

use anyhow::Context;
use toolscout_oauth::LoggedOut;

use super::login::Target;
use crate::output::print_text;

/// Delete a remote server's login, and revoke it if the server can
#[derive(clap::Args)]
#[command(after_help = "Example:\n  toolscout logout -c .mcp.json linear")]
pub struct Logout {
    #[command(flatten)]
    target: Target,
}

impl Logout {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let (login, secrets) = self.target.load()?;
        let name = &self.target.server;
        let outcome = login.log_out().await.with_context(|| format!("cannot log out of {name}"))?;
        print_text(match outcome {
            LoggedOut::Already => format!("You were not logged in to {name}."),
            LoggedOut::Deleted => format!("Logged out of {name}."),
            LoggedOut::Revoked => format!("Logged out of {name}, and revoked the login."),
            LoggedOut::NotRevoked(error) => {
                let error = secrets.redact(&error.to_string());
                format!("Logged out of {name}, but the login could not be revoked: {error}")
            }
        })?;
        Ok(ExitCode::SUCCESS)
    }
}
