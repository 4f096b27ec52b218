mod approve;
mod call;
mod catalog;
mod eval;
mod login;
mod logout;
mod logs;
mod model;
mod search;
mod serve;
mod status;

use std::process::ExitCode;

#[derive(clap::Subcommand)]
pub enum Command {
    Serve(serve::Serve),
    Search(search::Search),
    Call(call::Call),
    Status(status::Status),
    Login(login::Login),
    Logout(logout::Logout),
    Logs(logs::Logs),
    Approve(approve::Approve),
    Catalog(catalog::Catalog),
    Eval(eval::Eval),
    #[command(subcommand)]
    Model(model::Model),
}

impl Command {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Serve(command) => command.run().await,
            Self::Search(command) => command.run().await,
            Self::Call(command) => command.run().await,
            Self::Status(command) => command.run().await,
            Self::Login(command) => command.run().await,
            Self::Logout(command) => command.run().await,
            Self::Logs(command) => command.run(),
            Self::Approve(command) => command.run().await,
            Self::Catalog(command) => command.run().await,
            Self::Eval(command) => command.run().await,
            Self::Model(command) => command.run().await,
        }
    }
}

fn exit_code(has_succeeded: bool) -> ExitCode {
    if has_succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
