//! The official MCP clients use each feature of server-everything, and report what came back.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::front::{Front, TOKEN};
use super::upstream::{Everything, Transport};
use super::{NODE_SDK, python, script};
use crate::gateway::FIXED_TOOLS;
use crate::sandbox::Sandbox;
use crate::supervised::output_of;

/// A place in the report, and words that it must hold.
const EXPECTED: [(&str, &str); 11] = [
    ("/search/content", "everything__get-sum"),
    ("/call/content", "5555"),
    ("/prompts/prompts", "everything__args-prompt"),
    ("/prompt/messages", "Bergen"),
    ("/resources/resources", "demo://resource/static/document/features.md"),
    ("/resource/contents/0/text", "Everything Server"),
    ("/templates/resourceTemplates", "demo://resource/dynamic/text/{resourceId}"),
    ("/templated/contents/0/text", "Resource 42"),
    ("/completion/completion/values", r#"["Engineering"]"#),
    ("/slow/content", "completed"),
    ("/elicitation/content", "my name"),
];

#[derive(Clone, Copy)]
pub enum Sdk {
    Python,
    TypeScript,
}

impl Sdk {
    pub const ALL: [Self; 2] = [Self::Python, Self::TypeScript];

    pub fn name(self) -> &'static str {
        match self {
            Self::Python => "python client",
            Self::TypeScript => "typescript client",
        }
    }

    /// Takes the tour, checks it, and returns the report. `asking_tool` must elicit a `name`.
    pub fn tour(self, url: &str, revision: &str, asking_tool: &str) -> Result<Value> {
        let sandbox = Sandbox::new()?;
        let mut client = self.command(&sandbox)?;
        let report = output_of(client.args([url, revision, asking_tool]).env("TOKEN", TOKEN))?;
        let report = report.parse()?;
        check(&report, revision)?;
        Ok(report)
    }

    fn command(self, sandbox: &Sandbox) -> Result<Command> {
        let (mut command, script) = match self {
            Self::Python => (sandbox.command(python()), script("clients/tour.py")),
            Self::TypeScript => {
                // Node looks for packages beside the script.
                symlink(NODE_SDK.folder().join("node_modules"), sandbox.path("node_modules"))?;
                let copy = sandbox.write("tour.mjs", fs::read(script("clients/tour.mjs"))?)?;
                (sandbox.command_with_node("node")?, copy)
            }
        };
        command.arg(script);
        Ok(command)
    }
}

pub fn run(sdk: Sdk, revision: &str, transport: Transport) -> Result<()> {
    let sandbox = Sandbox::new()?;
    let everything = Everything::start(&sandbox, transport)?;
    let front = Front::with_token(&json!({"everything": everything.definition}))?;
    let report = sdk.tour(&front.url(), revision, "everything__trigger-elicitation-request");
    front.service.explain(report.map(drop))
}

fn check(report: &Value, revision: &str) -> Result<()> {
    ensure!(report["revision"] == revision, "the client spoke {}", report["revision"]);
    let tools = report["tools"]["tools"].as_array().into_iter().flatten();
    let tools: Vec<_> = tools.filter_map(|tool| tool["name"].as_str()).collect();
    ensure!(tools == FIXED_TOOLS, "the client was shown {tools:?}");
    for step in ["search", "call", "slow", "elicitation"] {
        ensure!(report[step]["isError"] != true, "{step} failed: {}", report[step]);
    }
    for (place, words) in EXPECTED {
        let found = report.pointer(place).unwrap_or(&Value::Null).to_string();
        ensure!(found.contains(words), "{place} lacks `{words}`: {found}");
    }
    // The last step comes together with the result, and a client may drop it.
    let progress = &report["progress"];
    ensure!([json!([1, 2]), json!([1, 2, 3])].contains(progress), "the progress was {progress}");
    Ok(())
}
