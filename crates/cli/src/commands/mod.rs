mod approve;
mod ask;
mod call;
mod catalog;
mod completions;
mod cost;
mod doctor;
mod edit;
mod eval;
mod lint;
mod login;
mod logout;
mod logs;
mod man;
mod model;
mod proxy;
mod refresh;
mod search;
mod serve;
mod setup;
mod status;

use std::fmt::Display;
use std::process::ExitCode;

use toolscout_engine::Engine;
use toolscout_search::Outage;

use crate::output::{complain, report_error};

#[derive(clap::Subcommand)]
pub enum Command {
    Setup(setup::Setup),
    Serve(serve::Serve),
    Proxy(proxy::Proxy),
    Search(search::Search),
    Call(call::Call),
    Ask(ask::Ask),
    Status(status::Status),
    Doctor(doctor::Doctor),
    Add(edit::Add),
    /// Take servers out of the config
    #[command(visible_alias = "rm", after_help = "Example:\n  toolscout remove github")]
    Remove(edit::Selection),
    /// Turn disabled servers on again
    #[command(after_help = "Example:\n  toolscout enable github")]
    Enable(edit::Selection),
    /// Turn servers off, and keep their definitions
    #[command(after_help = "Example:\n  toolscout disable --client codex github slack")]
    Disable(edit::Selection),
    Refresh(refresh::Refresh),
    Login(login::Login),
    Logout(logout::Logout),
    Logs(logs::Logs),
    Approve(approve::Approve),
    Catalog(catalog::Catalog),
    Cost(cost::Cost),
    Lint(lint::Lint),
    Eval(eval::Eval),
    #[command(subcommand)]
    Model(model::Model),
    Completions(completions::Completions),
    Man(man::Man),
}

impl Command {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Setup(command) => command.run().await,
            Self::Serve(command) => command.run().await,
            Self::Proxy(command) => command.run().await,
            Self::Search(command) => command.run().await,
            Self::Call(command) => command.run().await,
            Self::Ask(command) => command.run().await,
            Self::Status(command) => command.run().await,
            Self::Doctor(command) => command.run().await,
            Self::Add(command) => command.run(),
            Self::Remove(servers) => servers.remove(),
            Self::Enable(servers) => servers.switch(true),
            Self::Disable(servers) => servers.switch(false),
            Self::Refresh(command) => command.run().await,
            Self::Login(command) => command.run().await,
            Self::Logout(command) => command.run().await,
            Self::Logs(command) => command.run(),
            Self::Approve(command) => command.run().await,
            Self::Catalog(command) => command.run().await,
            Self::Cost(command) => command.run().await,
            Self::Lint(command) => command.run().await,
            Self::Eval(command) => command.run().await,
            Self::Model(command) => command.run().await,
            Self::Completions(command) => command.run(),
            Self::Man(command) => command.run(),
        }
    }
}

fn exit_code(has_succeeded: bool) -> ExitCode {
    if has_succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// For a mistake in the arguments that their parser cannot see.
fn wrong_usage(problem: impl Display) -> ExitCode {
    report_error(problem);
    ExitCode::from(2)
}

/// Names the servers whose tools a report lacks. Returns whether there are any.
fn report_outages(engine: &Engine) -> bool {
    let outages = engine.outages();
    if !outages.is_empty() {
        complain(Outage::describe(&outages).trim_end());
    }
    !outages.is_empty()
}
