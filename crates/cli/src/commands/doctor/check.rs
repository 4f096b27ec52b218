//! What was looked at, and how it is shown.

use serde::Serialize;
use toolscout_search::tidy;

use crate::output::counted;
use crate::style::{BAD, DOUBTFUL, FAINT, GOOD, STRONG, Text, paint};

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// It may be meant, or cannot be told from here.
    Warning,
    Problem,
}

#[derive(Serialize)]
pub struct Check {
    /// What was checked: a setting's name, or a kind of thing.
    pub check: &'static str,
    pub status: Status,
    pub message: String,
    /// The file or environment that the setting comes from.
    pub source: Option<String>,
    pub fix: Option<String>,
}

#[derive(Serialize)]
pub struct Section {
    pub title: String,
    pub checks: Vec<Check>,
}

impl Check {
    pub fn ok(check: &'static str, message: impl Into<String>) -> Self {
        Self { check, status: Status::Ok, message: message.into(), source: None, fix: None }
    }

    pub fn warning(
        check: &'static str,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self { status: Status::Warning, fix: Some(fix.into()), ..Self::ok(check, message) }
    }

    pub fn problem(
        check: &'static str,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self { status: Status::Problem, ..Self::warning(check, message, fix) }
    }

    /// For a file that cannot be read. Its error may bring a fix of its own.
    pub fn unreadable(check: &'static str, error: impl ToString) -> Self {
        let error = error.to_string();
        let (message, fix) =
            error.split_once("\n  fix: ").unwrap_or((&error, "mend or restore the file"));
        Self::problem(check, message, fix)
    }

    pub fn from(self, source: impl Into<String>) -> Self {
        Self { source: Some(source.into()), ..self }
    }

    fn show(&self) -> Text {
        let mark = match self.status {
            Status::Ok => paint(GOOD, "✓"),
            Status::Warning => paint(DOUBTFUL.bold(), "!"),
            Status::Problem => paint(BAD, "✗"),
        };
        // A server's error keeps its lines, but none can pass for a check.
        let message = tidy::indented(&self.message).trim_end().replace('\n', "\n     ");
        let mut text = Text::from("  ") + mark + message;
        for (label, style, detail) in [("from:", FAINT, &self.source), ("fix: ", GOOD, &self.fix)] {
            if let Some(detail) = detail {
                text = text + "\n    " + paint(style, label) + " " + detail.replace('\n', " ");
            }
        }
        text
    }
}

pub fn count(sections: &[Section], status: Status) -> usize {
    sections.iter().flat_map(|it| &it.checks).filter(|check| check.status == status).count()
}

pub fn show(sections: &[Section]) -> Text {
    let summary = match [Status::Problem, Status::Warning].map(|status| count(sections, status)) {
        [0, 0] => paint(GOOD, "All is well."),
        [problems, warnings] => paint(
            STRONG,
            format!("{} and {}.", counted(problems, "problem"), counted(warnings, "warning")),
        ),
    };
    let sections = sections.iter().map(|section| {
        let title = paint(STRONG, tidy::one_line(&section.title));
        Text::join([title].into_iter().chain(section.checks.iter().map(Check::show)), "\n")
    });
    Text::join(sections.chain([summary]), "\n\n")
}
