//! Findings under a heading for each server and rule, with the fix said once.

use toolscout_lint::{Finding, Level};
use toolscout_search::tidy;

use super::Report;
use crate::output::counted;
use crate::style::{ACCENT, BAD, DOUBTFUL, GOOD, STRONG, Text, paint};

const NAME_CHARS: usize = 80;

pub fn write(report: &Report) -> Text {
    let groups = report.findings.chunk_by(|a, b| (&a.server, a.rule) == (&b.server, b.rule));
    let failures = report.failures.iter().map(|failure| {
        let server = tidy::one_line(&failure.server);
        paint(BAD, "error:") + format!(" {server} could not be checked: {}", failure.error)
    });
    Text::join(groups.map(group).chain(failures).chain([summary(report)]), "\n\n")
}

fn group(findings: &[Finding]) -> Text {
    let Finding { rule, level, server, fix, .. } = &findings[0];
    let mut heading = match level {
        Level::Error => paint(BAD, format!("error[{}]", rule.name())),
        Level::Warning => paint(DOUBTFUL.bold(), format!("warning[{}]", rule.name())),
    };
    if !server.is_empty() {
        heading = heading + " in " + paint(STRONG, tidy::one_line(server));
    }
    let lines = findings.chunk_by(|a, b| a.message == b.message).map(|alike| {
        let tools = alike.iter().filter_map(|finding| finding.tool.as_deref());
        let names = tools.map(|name| paint(ACCENT, tidy::escaped(tidy::cut(name, NAME_CHARS))));
        let separator = if alike[0].tool.is_some() { ": " } else { "" };
        Text::from("  ") + Text::join(names, ", ") + separator + &alike[0].message
    });
    heading + "\n" + Text::join(lines, "\n") + "\n  " + paint(GOOD, "fix:") + " " + fix
}

fn summary(report: &Report) -> Text {
    let checked =
        format!("{} of {}", counted(report.tools, "tool"), counted(report.servers, "server"));
    let errors = report.findings.iter().filter(|finding| finding.level == Level::Error).count();
    let warnings = counted(report.findings.len() - errors, "warning");
    if report.findings.is_empty() {
        return paint(GOOD, "Nothing found") + format!(" in {checked}.");
    }
    paint(STRONG, format!("{} and {warnings}", counted(errors, "error")))
        + format!(" in {checked}.")
}
