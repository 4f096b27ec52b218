//! What the suite found, read from the files it leaves.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::interop::http::SUITE;

/// What follows a scenario's name in the name of its folder.
const TIMESTAMP: &str = "-2000-01-01T00-00-00-000Z";

pub struct Scenario {
    pub name: String,
    pub required: bool,
    pub checks_passed: usize,
    pub faults: Vec<Fault>,
}

/// A failed check or a warning.
pub struct Fault {
    pub check: String,
    pub message: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Check {
    id: String,
    status: String,
    description: Option<String>,
    error_message: Option<String>,
}

/// Every scenario that the revision lists for this role. One without results has a fault.
pub fn read(results: &Path, role: &str, revision: &str) -> Result<Vec<Scenario>> {
    let prefix = if role == "server" { "server-" } else { "" };
    let scenarios = listed(role, revision)?.into_iter().map(|(name, required)| {
        let folder = folder_of(&results.join(format!("{prefix}{name}")));
        let (checks_passed, faults) =
            folder.and_then(|folder| read_checks(&folder, role)).unwrap_or_else(|error| {
                (0, vec![Fault { check: "results".into(), message: format!("{error:#}") }])
            });
        Scenario { name, required, checks_passed, faults }
    });
    Ok(scenarios.collect())
}

pub fn summary(scenarios: &[Scenario]) -> String {
    let share = |required| {
        let group = || scenarios.iter().filter(|scenario| scenario.required == required);
        let passed = group().filter(|scenario| scenario.faults.is_empty());
        format!("{} of {}", passed.count(), group().count())
    };
    let checks: usize = scenarios.iter().map(|scenario| scenario.checks_passed).sum();
    format!(
        "{} required scenarios pass, and {} others; {checks} checks pass",
        share(true),
        share(false)
    )
}

/// Each scenario's name and whether it is required, from the suite's own plain YAML.
fn listed(role: &str, revision: &str) -> Result<Vec<(String, bool)>> {
    let file =
        format!("node_modules/@modelcontextprotocol/conformance/requirements/{revision}.yaml");
    let text = fs::read_to_string(SUITE.folder().join(file))?;
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    let section = lines.iter().skip_while(|line| **line != format!("{role}:")).skip(1);
    let required = section.map_while(|line| line.strip_prefix("- "));
    let mut names: Vec<_> = required.map(|name| (name.to_owned(), true)).collect();
    ensure!(!names.is_empty(), "{revision} requires nothing of a {role}");
    let others = lines.windows(2).filter(|pair| pair[1] == format!("leg: {role}"));
    let others = others.filter_map(|pair| pair[0].strip_prefix("- scenario: "));
    names.extend(others.map(|name| (name.to_owned(), false)));
    Ok(names)
}

fn folder_of(stem: &Path) -> Result<PathBuf> {
    let siblings = fs::read_dir(stem.parent().context("results lie in a folder")?)?;
    let stem = stem.as_os_str().as_encoded_bytes();
    let mut folders = siblings.flatten().map(|entry| entry.path());
    let folder = folders.find(|folder| {
        let rest = folder.as_os_str().as_encoded_bytes().strip_prefix(stem);
        rest.is_some_and(|rest| rest.len() == TIMESTAMP.len())
    });
    folder.context("the scenario did not run")
}

fn read_checks(folder: &Path, role: &str) -> Result<(usize, Vec<Fault>)> {
    let checks = fs::read(folder.join("checks.json")).context("the scenario did not finish")?;
    let checks: Vec<Check> = serde_json::from_slice(&checks)?;
    let passed = checks.iter().filter(|check| check.status == "SUCCESS").count();
    let failed = checks.into_iter().filter(|check| matches!(&*check.status, "FAILURE" | "WARNING"));
    let mut faults: Vec<_> = failed
        .map(|check| Fault {
            check: check.id,
            message: check.error_message.or(check.description).unwrap_or_default(),
        })
        .collect();
    if passed == 0 && faults.is_empty() {
        faults.push(Fault { check: "skipped".into(), message: "no check ran".into() });
    }
    if role == "client" {
        let output = fs::read_to_string(folder.join("stdout.txt"))?;
        if output.lines().last() != Some("finished") {
            let message = output + &fs::read_to_string(folder.join("stderr.txt"))?;
            faults.push(Fault { check: "driver".into(), message });
        }
    }
    Ok((passed, faults))
}
