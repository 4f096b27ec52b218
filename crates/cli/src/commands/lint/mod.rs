mod listing;
mod page;

use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use toolscout_lint::{Finding, Level, Rule, lint};

use self::listing::Listing;
use super::exit_code;
use crate::output::{print_json, print_text};
use crate::sources::ToolFlags;

/// Find tools that clients drop, that search misses or that hide instructions
///
/// Each server is asked for its list afresh. The exit status is 1 if anything is found.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  toolscout lint -- node build/server.js
  toolscout lint -c .mcp.json --server github
  toolscout lint --catalog tools.json --allow cut-text --json")]
pub struct Lint {
    #[command(flatten)]
    tools: ToolFlags,
    /// Check only this server; may be repeated
    #[arg(long, value_name = "NAME")]
    server: Vec<String>,
    /// Leave out the findings of a rule; may be repeated
    #[arg(long, short = 'A', value_name = "RULE", value_delimiter = ',', value_parser = rule())]
    allow: Vec<Rule>,
    /// Leave out all warnings
    #[arg(long)]
    errors_only: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// A stdio server to start and check, in place of a config
    #[arg(last = true, conflicts_with_all = ["config", "client", "catalog", "server"])]
    command: Vec<String>,
}

fn rule() -> impl TypedValueParser<Value = Rule> {
    PossibleValuesParser::new(Rule::ALL.iter().map(|rule| rule.name())).try_map(|name| {
        Rule::ALL.iter().copied().find(|rule| rule.name() == name).ok_or("there is no such rule")
    })
}

#[derive(Serialize)]
struct Report {
    servers: usize,
    tools: usize,
    findings: Vec<Finding>,
    /// The servers that gave no list.
    failures: Vec<Failure>,
}

#[derive(Serialize)]
struct Failure {
    server: String,
    error: String,
}

impl Lint {
    pub async fn run(self) -> anyhow::Result<ExitCode> {
        let listed = match self.command.split_first() {
            Some((program, args)) => listing::of_command(program, args).await?,
            None => listing::of_sources(&self.tools, &self.server).await?,
        };
        let Some((listings, failures)) = listed else { return Ok(ExitCode::FAILURE) };
        let report = self.report(&listings, failures);
        if self.json {
            print_json(&serde_json::to_string(&report)?)?;
        } else {
            print_text(page::write(&report))?;
        }
        Ok(exit_code(report.findings.is_empty() && report.failures.is_empty()))
    }

    fn report(&self, listings: &[Listing], failures: Vec<Failure>) -> Report {
        let findings = listings.iter().flat_map(|listing| lint(&listing.server, &listing.skipped));
        let is_wanted = |finding: &Finding| {
            !self.allow.contains(&finding.rule)
                && (finding.level == Level::Error || !self.errors_only)
        };
        let tools = |listing: &Listing| listing.server.tools.len() + listing.skipped.len();
        Report {
            servers: listings.len(),
            tools: listings.iter().map(tools).sum(),
            findings: findings.filter(is_wanted).collect(),
            failures,
        }
    }
}
