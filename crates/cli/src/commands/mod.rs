mod approve;
mod call;
mod catalog;
mod completions;
mod cost;
mod eval;
mod lint;
mod login;
mod logout;
mod logs;
mod man;
mod model;
mod proxy;
mod search;
mod serve;
mod status;

use std::process::ExitCode;

use toolscout_engine::Engine;
use toolscout_search::Outage;

use crate::output::complain;

#[derive(clap::Subcommand)]
pub enum Command {
    Serve(serve::Serve),
    Proxy(proxy::Proxy),
    Search(search::Search),
    Call(call::Call),
    Status(status::Status),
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
            Self::Serve(command) => command.run().await,
            Self::Proxy(command) => command.run().await,
            Self::Search(command) => command.run().await,
            Self::Call(command) => command.run().await,
            Self::Status(command) => command.run().await,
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

/// Names the servers whose tools a report lacks. Returns whether there are any.
fn report_outages(engine: &Engine) -> bool {
    let outages = engine.outages();
    if !outages.is_empty() {
        complain(Outage::describe(&outages).trim_end());
    }
    !outages.is_empty()
}
