//! Ranking and encoding in process, beside bm25s and ONNX Runtime.
//!
//! Both sides are programs that time themselves, and print their samples by row.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use super::figures::{Column, Figures, OURS, Part};
use super::plan::{Plan, Row};
use super::workload::{Size, Workloads};
use super::{PROBES, models};
use crate::install::{Bundle, Registry};
use crate::ranking::evaluator::kept_models;
use crate::sandbox::Sandbox;
use crate::supervised::output_of;
use crate::workspace::{self, run_step};

pub const BM25S: &str = "bm25s";
pub const ONNX: &str = "ONNX Runtime";
pub const RANK: &str = "Rank by words, ms";
pub const ENCODE_QUERY: &str = "Encode a query, ms";
pub const ENCODE_CATALOG: &str = "Encode the catalog, ms";

/// Each of these takes seconds.
const ENCODING_ROUNDS: usize = 3;

const PEERS: Bundle = Bundle {
    name: "ranking-peers",
    registry: Registry::PyPi,
    packages: &["bm25s==0.3.18", "PyStemmer==3.1.0", "onnxruntime==1.32.0", "tokenizers==1.0.1"],
};

pub fn bundle(plan: &Plan) -> Option<Bundle> {
    (plan.fully_wants(&[Row::Rank]) || encodes(plan)).then_some(PEERS)
}

fn encodes(plan: &Plan) -> bool {
    plan.fully_wants(&[Row::Hybrid, Row::Encoding])
}

fn script(name: &str) -> PathBuf {
    workspace::root().join("xtask/peers").join(name)
}

pub fn fetch_model(plan: &Plan) -> Result<()> {
    if encodes(plan) {
        let mut fetch = Command::new(PEERS.program("python"));
        run_step(fetch.arg(script("onnx_encode.py")).arg(kept_models().join("hub")))?;
    }
    Ok(())
}

pub fn measure(plan: &Plan, workloads: &Workloads, figures: &mut Figures) -> Result<()> {
    for workload in workloads.all.iter().filter(|_| plan.wants(&[Row::Rank]) || encodes(plan)) {
        eprintln!("Library, {}", workload.title);
        let (sandbox, table) = (Sandbox::new()?, (Part::Library, workload.size));
        let files = [workload.write_catalog(&sandbox)?, workloads.write_queries(&sandbox)?];
        let ours = |probe| {
            let mut command = sandbox.command(plan.profile.binary(PROBES));
            command.arg(probe).args(&files);
            command
        };
        let peer = |file| {
            let mut command = sandbox.command(PEERS.program("python"));
            command.env("HF_HUB_OFFLINE", "1").arg(script(file));
            command
        };
        let has_peer = plan.is_full && workload.size != Size::Huge;
        for (_, &name) in plan.turns(&[OURS, BM25S]).filter(|_| plan.wants(&[Row::Rank])) {
            let column = &mut figures.column(table, name);
            match name {
                OURS => note(&mut ours("rank"), column)?,
                _ if has_peer => note(peer("bm25s_rank.py").args(&files), column)?,
                _ => {}
            }
        }
        if !encodes(plan) || workload.size != Size::Medium {
            continue;
        }
        // Ours goes first, and leaves the texts and the number of threads for the peer.
        let job = sandbox.path("texts.json");
        for _ in 0..ENCODING_ROUNDS {
            models::share_without_vectors(&sandbox)?;
            let folders = [sandbox.path("toolscout/cache"), job.clone()];
            note(ours("encode").args(folders), &mut figures.column(table, OURS))?;
            let paths = [kept_models().join("hub"), models::downloaded()?, job.clone()];
            note(peer("onnx_encode.py").args(paths), &mut figures.column(table, ONNX))?;
        }
    }
    Ok(())
}

fn note(command: &mut Command, column: &mut Column<'_>) -> Result<()> {
    printed_samples(command)?.into_iter().for_each(|(row, samples)| column.add(&row, samples));
    Ok(())
}

pub fn printed_samples(command: &mut Command) -> Result<BTreeMap<String, Vec<f64>>> {
    let output = output_of(command)?;
    serde_json::from_str(&output).with_context(|| format!("these are no samples: {output:.200}"))
}
