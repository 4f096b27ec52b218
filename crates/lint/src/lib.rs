//! Finds what keeps a server's tools from being listed, found or trusted. No I/O, no async.
//!
//! [`lint`] reads one [`Server`] and gives [`Finding`]s. Each names a [`Rule`], which knows its
//! [`Level`] and how to fix it.
//!
//! ```
//! use toolscout_lint::{Rule, lint};
//!
//! let tools = r#"[{"name": "send_mail", "description": "Send a message to an address",
//!     "inputSchema": {"type": "object", "properties": {"t": {"type": "string"}}}}]"#;
//! let servers = toolscout_search::catalog_file::read(tools, |_, _| {})?;
//! assert_eq!(lint(&servers[0], &[])[0].rule, Rule::OpaqueArgument);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod rule;
mod rules;
mod subject;
mod vocabulary;

use serde::Serialize;
use toolscout_search::{MalformedTool, Server};

pub use crate::rule::{Level, Rule};
use crate::subject::Subject;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub rule: Rule,
    pub level: Level,
    pub server: String,
    /// `None` for the server's instructions, and for a tool that could not be read.
    pub tool: Option<String>,
    pub message: String,
    pub fix: &'static str,
}

/// The findings of one server, errors first and rule by rule. `skipped` are the tools that it
/// listed, but that could not be read.
pub fn lint(server: &Server, skipped: &[MalformedTool]) -> Vec<Finding> {
    let mut findings = Findings { server: &server.name, all: Vec::new() };
    for tool in skipped {
        findings.on_server(Rule::InvalidTool, tool.to_string());
    }
    let tools = server.tools.iter().filter_map(|tool| {
        let refused = |error: &_| format!("strict JSON parsers refuse it: {error}");
        let note = |error: &_| findings.add(Rule::InvalidTool, Some(tool.name()), refused(error));
        Subject::new(tool).inspect_err(note).ok()
    });
    let tools: Vec<_> = tools.collect();
    rules::check(server, &tools, &mut findings);
    findings.all.sort_by_key(|finding| finding.rule);
    findings.all
}

struct Findings<'a> {
    server: &'a str,
    all: Vec<Finding>,
}

impl Findings<'_> {
    fn on_server(&mut self, rule: Rule, message: String) {
        self.add(rule, None, message);
    }

    fn on(&mut self, subject: &Subject, rule: Rule, message: impl Into<String>) {
        self.add(rule, Some(subject.name()), message.into());
    }

    fn add(&mut self, rule: Rule, tool: Option<&str>, message: String) {
        let (server, tool) = (self.server.to_owned(), tool.map(str::to_owned));
        self.all.push(Finding {
            rule,
            level: rule.level(),
            server,
            tool,
            message,
            fix: rule.fix(),
        });
    }
}
