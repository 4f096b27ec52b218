//! Why Claude Code's own tool search is off.

mod conditions;
mod settings;
mod version;

use toolscout_clients::Machine;
use toolscout_search::Deferral;

use self::conditions::Conditions;
use self::settings::Settings;
use self::version::Version;
use super::check::{Check, Status};

/// With every server behind a gateway (`is_covered`), a search that is off costs little.
pub async fn checks(machine: &Machine, is_covered: bool) -> Vec<Check> {
    let version = Version::installed().await;
    let mut checks = vec![match version {
        Some(version) => Check::ok("version", format!("Version {version}")),
        None => Check::warning(
            "version",
            "`claude --version` gave no version, so the latest is assumed",
            "run doctor from a shell that has claude in its PATH",
        ),
    }];
    let settings = Settings::read(machine, &mut checks);
    let mut conditions = Conditions { settings: &settings, version }.checks();
    let has = |status| conditions.iter().any(|check| check.status == status);
    let verdict = match (has(Status::Problem), has(Status::Warning)) {
        (false, false) => Some("Its own tool search is on"),
        (true, _) if is_covered => {
            Some("Its own tool search is off, but the gateway searches in its place")
        }
        _ => None,
    };
    for check in conditions.iter_mut().filter(|it| is_covered && it.status == Status::Problem) {
        check.status = Status::Warning;
    }
    checks.extend(conditions);
    checks.extend(verdict.map(|verdict| Check::ok("tool search", verdict)));
    checks
}

/// When the latest Claude Code defers tools under these settings.
pub fn deferral(machine: &Machine) -> Deferral {
    let settings = Settings::read(machine, &mut Vec::new());
    let checks = Conditions { settings: &settings, version: None }.checks();
    let mode = settings.variable("ENABLE_TOOL_SEARCH").and_then(|it| it.value.trim().parse().ok());
    match checks.iter().any(|check| check.status == Status::Problem) {
        true => Deferral::Never,
        false => mode.unwrap_or(Deferral::Always),
    }
}
