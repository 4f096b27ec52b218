//! Times toolscout beside its peers and a direct connection, and holds it to its targets.

mod chart;
mod commands;
mod contender;
mod figures;
mod gateway;
mod http;
mod library;
mod models;
mod plan;
mod proxy;
mod quiet;
mod report;
mod session;
pub mod synthetic;
mod targets;
mod usage;
mod workload;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use self::figures::Figures;
use self::plan::{Plan, Row};
use self::workload::Workloads;
use crate::catalog::REPLAY;
use crate::namespace;

/// The package and binary that measure what has no interface of its own.
const PROBES: &str = "xtask-probes";

#[derive(clap::Args)]
pub struct Options {
    /// Measure only what these rows need
    #[arg(conflicts_with = "write")]
    rows: Vec<Row>,
    /// A folder with the catalogs popular/ and large/; synthetic ones are used without it
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Check that the benchmarks run: the debug binary, small catalogs, no peers and no model
    #[arg(long, conflicts_with = "write")]
    quick: bool,
    /// Put the tables and the chart into docs/
    #[arg(long)]
    write: bool,
}

pub fn run(options: Options) -> Result<()> {
    let plan = Plan::new(options.rows, options.quick);
    namespace::go_offline_after(|| prepare(&plan))?;
    let (started, machine, mut figures) = (Instant::now(), report::machine(), Figures::default());
    let workloads = Workloads::new(options.data.as_deref(), &plan)?;
    // A part that fails costs its own figures, not the minutes that the others took.
    let parts =
        [gateway::measure, quiet::measure, library::measure, proxy::measure, commands::measure];
    let outcomes = parts.map(|measure| measure(&plan, &workloads, &mut figures));
    eprintln!("Measured for {} seconds", started.elapsed().as_secs());
    let writes_docs = options.write && outcomes.iter().all(Result::is_ok);
    report::publish(&plan, &workloads, &figures, &machine, writes_docs)?;
    outcomes.into_iter().collect()
}

/// All that needs the network.
fn prepare(plan: &Plan) -> Result<()> {
    let gateways = gateway::contenders(plan).filter_map(|contender| contender.bundle());
    for peer in gateways.chain(library::bundle(plan)).chain(proxy::bundle(plan)) {
        peer.install()?;
    }
    plan.profile.build(&[crate::gateway::PACKAGE, REPLAY, PROBES])?;
    if plan.needs_model() {
        models::fetch()?;
    }
    library::fetch_model(plan)
}
