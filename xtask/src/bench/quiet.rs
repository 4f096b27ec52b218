//! What a gateway does unasked: encode in the background, and then nothing.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use super::contender::{Contender, Stage};
use super::figures::{Figures, OURS, Part};
use super::models;
use super::plan::{Plan, Row};
use super::session::{SMALL_CALL, Session};
use super::workload::{Size, Workloads};
use crate::sandbox::Sandbox;

pub const ENCODING: &str = "toolscout, encoding";
pub const IDLE: &str = "Idle, CPU ms a second";

const TIME_TO_ENCODE: Duration = Duration::from_secs(90);
const LEAST_BATCHES: usize = 3;

/// Threads that are no longer needed end after ten seconds.
const TIME_TO_SETTLE: Duration = Duration::from_secs(12);
const IDLE_TIME: Duration = Duration::from_secs(6);

pub fn measure(plan: &Plan, workloads: &Workloads, figures: &mut Figures) -> Result<()> {
    let Some(workload) = workloads.of(&[Size::Large]).next() else { return Ok(()) };
    if !plan.wants(&[Row::Background, Row::Idle]) {
        return Ok(());
    }
    eprintln!("Background, {}", workload.title);
    let (recordings, table) = (Sandbox::new()?, (Part::Background, workload.size));
    let servers = workload.catalog.mock_servers(&recordings, plan.profile)?;
    let stage = || Stage::new(Contender::Hybrid, &servers, plan.profile);
    let stages = [(OURS, stage()?), (ENCODING, stage()?)];
    let ready = |stage| {
        let mut session = Session::start(stage, plan)?;
        session.first_search()?;
        session.echo("first").map(|_| session)
    };
    for (_, (name, stage)) in plan.turns(&stages).filter(|_| plan.wants(&[Row::Background])) {
        let is_encoding = *name == ENCODING;
        if is_encoding {
            models::share_without_vectors(&stage.sandbox)?;
        }
        let (mut session, vector_bytes) = (ready(stage)?, || models::vector_bytes(&stage.sandbox));
        let started = Instant::now();
        while vector_bytes()? == 0 && started.elapsed() < TIME_TO_ENCODE {
            sleep(Duration::from_millis(10));
        }
        let before = vector_bytes()?;
        let (mut batches, has_encoded) = (0, || anyhow::Ok(vector_bytes()? > before));
        while batches < LEAST_BATCHES || is_encoding && !has_encoded()? {
            ensure!(started.elapsed() < TIME_TO_ENCODE, "nothing was encoded during the calls");
            figures.column(table, name).add(SMALL_CALL[0], session.small_calls()?);
            batches += 1;
        }
        ensure!(is_encoding || !has_encoded()?, "the calls to compare with met an encoding too");
    }
    if plan.wants(&[Row::Idle]) {
        let session = ready(&stages[0].1)?;
        sleep(TIME_TO_SETTLE);
        let seconds = (0..IDLE_TIME.as_secs()).map(|_| sleep(Duration::from_secs(1)));
        let (_, cpu) = session.usage().during(|| Ok(seconds.collect()))?;
        figures.column(table, OURS).add(IDLE, cpu);
    }
    Ok(())
}
