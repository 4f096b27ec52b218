//! Times toolscout, its peers and a direct connection over the same mock servers.

mod contender;
mod report;
mod session;
pub mod synthetic;
mod workload;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

use self::contender::Contender;
use self::session::Samples;
use self::workload::Workload;
use crate::catalog::REPLAY;
use crate::ranking::evaluator::Evaluator;
use crate::workspace::Profile;
use crate::{gateway, namespace};

struct Plan {
    contenders: &'static [Contender],
    rounds: usize,
    /// A session stops repeating a request after this long, which bounds the slow peers.
    time_per_measure: Duration,
}

const FULL: Plan =
    Plan { contenders: &Contender::ALL, rounds: 5, time_per_measure: Duration::from_millis(700) };
const QUICK: Plan = Plan {
    contenders: &[Contender::Direct, Contender::Warm, Contender::Cold],
    rounds: 1,
    time_per_measure: Duration::from_millis(200),
};

pub fn run(data: Option<&Path>, quick: bool) -> Result<()> {
    let plan = if quick { QUICK } else { FULL };
    let workloads = Workload::all(data)?;
    namespace::go_offline_after(|| {
        for peer in plan.contenders.iter().filter_map(|contender| contender.bundle()) {
            peer.install()?;
        }
        Profile::Release.build(&[gateway::PACKAGE, REPLAY])?;
        if plan.contenders.contains(&Contender::Hybrid) {
            Evaluator::new()?.pull("english")?;
        }
        Ok(())
    })?;
    for workload in &workloads {
        let mut results: Vec<_> =
            plan.contenders.iter().map(|&c| (c, Samples::default())).collect();
        for round in 0..plan.rounds {
            eprintln!("{}: round {} of {}", workload.title, round + 1, plan.rounds);
            // Each round starts with another contender, so that none always goes first.
            for turn in 0..results.len() {
                let (contender, samples) = &mut results[(round + turn) % plan.contenders.len()];
                session::measure(*contender, workload, plan.time_per_measure, samples)
                    .with_context(|| format!("{} on {}", contender.name(), workload.title))?;
            }
        }
        report::print(&workload.title, &results);
    }
    Ok(())
}
