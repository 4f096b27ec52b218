//! The failures that are expected, each with its reason. Any other fails the run, and so does an
//! expected one that no longer happens.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::results::Scenario;
use crate::interop::http::script;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Excuse {
    reason: String,
    runs: Vec<String>,
    /// Each is `SCENARIO`, or `SCENARIO:CHECK` to excuse only one check.
    failures: Vec<String>,
}

pub fn compare(run: &str, scenarios: &[Scenario]) -> Result<()> {
    let file = fs::read(script("conformance/expected-failures.json"))?;
    let excuses: Vec<Excuse> = serde_json::from_slice(&file)?;
    ensure!(excuses.iter().all(|excuse| !excuse.reason.is_empty()), "a failure lacks its reason");
    let excuses = excuses.iter().filter(|excuse| excuse.runs.iter().any(|name| name == run));
    let expected: BTreeSet<_> = excuses.flat_map(|excuse| &excuse.failures).collect();

    let mut unseen = expected.clone();
    let mut surprises = Vec::new();
    for scenario in scenarios {
        for fault in &scenario.faults {
            let check = format!("{}:{}", scenario.name, fault.check);
            match expected.get(&check).or(expected.get(&scenario.name)) {
                Some(entry) => drop(unseen.remove(entry)),
                None => surprises.push(format!("{check}: {}", fault.message.trim())),
            }
        }
    }
    surprises.extend(unseen.iter().map(|entry| format!("{entry}: expected to fail, but did not")));
    ensure!(surprises.is_empty(), "{}", surprises.join("\n"));
    Ok(())
}
