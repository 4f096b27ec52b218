//! The gateways take turns in front of the same mock servers.

use anyhow::{Context, Result};

use super::contender::{Contender, Stage};
use super::figures::{Figures, Part};
use super::plan::{Plan, Row};
use super::session::Session;
use super::workload::{Size, Workloads};
use crate::sandbox::Sandbox;

pub fn contenders(plan: &Plan) -> impl Iterator<Item = Contender> {
    use Row::*;
    Contender::ALL.into_iter().filter(|contender| match contender {
        Contender::Direct | Contender::BareRelay => plan.wants(&[Call, Scale]),
        Contender::Warm => plan.wants(&[List, Call, Search, Memory, Scale, Http]),
        Contender::Cold => plan.wants(&[List]),
        Contender::Hybrid => plan.fully_wants(&[FirstSearch, Hybrid, Memory]),
        Contender::Http => plan.wants(&[Http]),
        Contender::Compressor => plan.fully_wants(&[List, Call, Memory]),
        Contender::RatelHybrid => plan.fully_wants(&[Hybrid]),
        Contender::Ratel | Contender::FastMcp => {
            plan.fully_wants(&[List, FirstSearch, Call, Search, Memory])
        }
    })
}

/// Fewer for those that would take most of the run.
fn rounds(contender: Contender, size: Size) -> usize {
    match (contender, size) {
        // It indexes about two tools a second.
        (Contender::RatelHybrid, _) => usize::from(size == Size::Small),
        (Contender::Warm, _) => usize::MAX,
        (Contender::FastMcp, Size::Large) => 1,
        (_, Size::Huge) => 0,
        (Contender::FastMcp, _) | (_, Size::Small) => 2,
        _ => usize::MAX,
    }
}

pub fn measure(plan: &Plan, workloads: &Workloads, figures: &mut Figures) -> Result<()> {
    for workload in &workloads.all {
        let recordings = Sandbox::new()?;
        let servers = workload.catalog.mock_servers(&recordings, plan.profile)?;
        let stages = contenders(plan).filter(|&contender| rounds(contender, workload.size) > 0);
        let stages = stages.map(|contender| Stage::new(contender, &servers, plan.profile));
        let stages: Vec<_> = stages.collect::<Result<_>>()?;
        stages.first().inspect(|_| eprintln!("Gateways, {}", workload.title));
        for (round, stage) in plan.turns(&stages) {
            let name = stage.contender.name();
            if round < rounds(stage.contender, workload.size) {
                let column = &mut figures.column((Part::Gateway, workload.size), name);
                Session::start(stage, plan)
                    .and_then(|session| session.measure(workload, &workloads.queries, column))
                    .with_context(|| format!("{name} on {}", workload.title))?;
            }
        }
    }
    Ok(())
}
