//! The official conformance suite, with the gateway as its server and as its client.

mod baseline;
mod results;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use self::results::Scenario;
use super::front::Front;
use super::{LEGACY, MODERN, REVISIONS, SUITE, python, script, upstream};
use crate::interop::Case;
use crate::sandbox::Sandbox;
use crate::supervised::Supervised;
use crate::workspace::Profile;

const RESULTS: &str = "results";
/// Client scenarios wait for their turn, and the driver limits each command itself.
const CLIENT_TIMEOUT_MS: &str = "170000";

pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for revision in REVISIONS {
        for behind in REVISIONS {
            let run = format!("server {revision} over {behind}");
            cases.push(case(run, move || as_server(revision, behind)));
        }
        cases.push(case(format!("client {revision}"), move || as_client(revision)));
    }
    cases
}

fn case(run: String, scenarios: impl FnOnce() -> Result<Vec<Scenario>> + 'static) -> Case {
    Case::new(format!("conformance: {run}"), move || {
        let scenarios = scenarios()?;
        println!("        {}", results::summary(&scenarios));
        baseline::compare(&run, &scenarios)
    })
}

fn as_server(revision: &str, behind: &str) -> Result<Vec<Scenario>> {
    let mut scenarios = serve(revision, behind, &["--requirements", revision])?;
    if (revision, behind) == (MODERN, LEGACY) {
        // The suite leaves questions unanswered. While such a call is held open, the gateway cannot
        // tell whose a legacy server's next question is, so each of these gets a gateway to itself.
        for scenario in scenarios.iter_mut().filter(|it| it.name.starts_with("input-required")) {
            let alone = ["--spec-version", revision, "--scenario", &scenario.name];
            let again = serve(revision, behind, &alone)?;
            *scenario = again
                .into_iter()
                .find(|it| it.name == scenario.name)
                .context("it is no longer listed")?;
        }
    }
    Ok(scenarios)
}

fn serve(revision: &str, behind: &str, selection: &[&str]) -> Result<Vec<Scenario>> {
    let sandbox = Sandbox::new()?;
    let front = Front::transparent(&json!({"fixture": upstream::fixture(behind)}))?;
    let mut suite = suite(&sandbox, "server", selection)?;
    run_to_end(suite.args(["--url", &front.url(), "--timeout", "10000"]))?;
    results::read(&sandbox.path(RESULTS), "server", revision)
}

fn as_client(revision: &str) -> Result<Vec<Scenario>> {
    let sandbox = Sandbox::new()?;
    let python = quoted(&python());
    let follow = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])";
    let browser = format!("#!/bin/sh\nexec {python} -c '{follow}' \"$1\"\n");
    let browser = sandbox.write("browser", browser)?;
    fs::set_permissions(&browser, Permissions::from_mode(0o700))?;
    let [driver, toolscout] = [script("conformance/driver.py"), Profile::Debug.binary("toolscout")];
    let command = format!("{python} -B {} {}", quoted(&driver), quoted(&toolscout));

    let mut suite = suite(&sandbox, "client", &["--requirements", revision])?;
    suite.env("BROWSER", browser).env("HF_HUB_OFFLINE", "1");
    run_to_end(suite.args(["--command", &command, "--timeout", CLIENT_TIMEOUT_MS]))?;
    results::read(&sandbox.path(RESULTS), "client", revision)
}

fn suite(sandbox: &Sandbox, role: &str, selection: &[&str]) -> Result<Command> {
    let mut suite = sandbox.command_with_node("node")?;
    suite.arg("--import").arg(script("conformance/node20.mjs")).arg(SUITE.program("conformance"));
    suite.arg(role).args(selection).arg("--output-dir").arg(sandbox.path(RESULTS));
    Ok(suite)
}

/// The exit status is ignored: it leaves out warnings and the scenarios that are not required.
fn run_to_end(suite: &mut Command) -> Result<()> {
    let mut process = Supervised::spawn(suite, Stdio::null())?;
    let output = std::io::read_to_string(process.child.stdout.take().context("no output pipe")?)?;
    let status = process.child.wait()?;
    ensure!(status.code().is_some(), "the suite was killed:\n{output}\n{}", process.log_tail());
    ensure!(output.contains("Running "), "the suite did not start:\n{}", process.log_tail());
    Ok(())
}

fn quoted(path: &Path) -> String {
    format!("'{}'", path.display().to_string().replace('\'', r"'\''"))
}
