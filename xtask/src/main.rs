//! The project's tasks, run as `cargo xtask TASK`.

mod bench;
mod catalog;
mod demo;
mod gateway;
mod install;
mod interop;
mod library;
mod mcp_client;
mod namespace;
mod package;
mod ranking;
mod sandbox;
mod service;
mod supervised;
mod token_budget;
mod token_count;
mod workspace;

use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Show a search, a call and the tokens saved, over the example servers
    Demo,
    /// Run real clients against real servers through the gateway, and through the proxy
    Interop {
        /// Run only the cases whose name contains this
        #[arg(default_value = "")]
        filter: String,
    },
    /// Count the prompt tokens that llama-server evaluates behind the proxy; needs micromamba
    PromptCache,
    /// Time toolscout beside its peers and a direct connection
    Bench(bench::Options),
    /// Build and run the library's index in a crate outside the workspace
    Library {
        /// Compile these levels there too, which takes a build of their dependencies
        #[arg(value_parser = ["toolbox", "agent"])]
        levels: Vec<String>,
    },
    /// Install each package outside the checkout, and search and call with it
    Package {
        /// Only the ways whose name contains this: path, uvx, pipx, git, crates, library
        #[arg(default_value = "")]
        filter: String,
        /// Build as for a release, in place of the quicker dev profile
        #[arg(long)]
        release: bool,
    },
    /// Measure ranking and check it against its targets
    ///
    /// TOOLSCOUT_BINARY names a binary to measure in place of a release build.
    Ranking {
        /// A folder with the labelled sets; without it only eval/languages is measured
        #[arg(long, value_name = "DIR")]
        data: Option<PathBuf>,
        /// Use the debug binary, and leave out the multilingual model
        #[arg(long)]
        quick: bool,
    },
    /// Check the tokens of the start and of search answers against their budget
    Tokens {
        /// A folder with the catalogs popular/ and large/
        #[arg(long, value_name = "DIR")]
        data: PathBuf,
    },
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Demo => demo::run(),
        Task::Interop { filter } => interop::run(&filter),
        Task::PromptCache => interop::proxy::llama::run(),
        Task::Bench(options) => bench::run(options),
        Task::Library { levels } => library::run(&levels),
        Task::Package { filter, release } => package::run(&filter, release),
        Task::Ranking { data, quick } => ranking::run(data.as_deref(), quick),
        Task::Tokens { data } => token_budget::run(&data),
    }
}
