//! Tools and servers for tests to build on.

use super::*;

pub const ALWAYS_LOAD: &str = "anthropic/alwaysLoad";

pub fn tool(name: &str, description: &str) -> Value {
    json!({"name": name, "description": description, "inputSchema": {"type": "object"}})
}

pub trait ToolExt {
    fn with(self, key: &str, value: Value) -> Value;
    fn read_only(self) -> Value;
    fn always_load(self, always: bool) -> Value;
}

impl ToolExt for Value {
    fn with(mut self, key: &str, value: Value) -> Value {
        self[key] = value;
        self
    }

    fn read_only(self) -> Value {
        self.with("annotations", json!({"readOnlyHint": true}))
    }

    fn always_load(self, always: bool) -> Value {
        self.with("_meta", json!({ALWAYS_LOAD: always}))
    }
}

/// `report_0`, `report_1` and so on, each about 50 tokens.
pub fn reports(count: usize) -> Vec<Value> {
    let purpose = "Builds a report of the sales, refunds and open invoices of one region, and \
                   files it where the accounting team expects to find it";
    (0..count).map(|number| tool(&format!("report_{number}"), purpose)).collect()
}

pub fn serving(tools: impl Into<Vec<Value>>) -> Script {
    Script { tools: tools.into(), ..Script::default() }
}

/// The usual `notes` server.
pub fn notebook() -> Script {
    serving([
        tool("add", "Add a note to the notebook"),
        tool("find", "Find notes by keyword").read_only(),
    ])
}

/// A second server, with nothing in common with the notebook.
pub fn forecaster() -> Script {
    serving([tool("forecast", "Get the weather forecast for a city")])
}

/// Answers nothing until its gate opens.
pub fn gated(script: Script) -> Script {
    Script { on_start: vec![Step::AwaitGate], ..script }
}

/// Complains on stderr and exits at start.
pub fn dying(last_words: &str) -> Script {
    Script { on_start: vec![Step::Stderr(last_words.into()), Step::Exit(3)], ..Script::default() }
}

/// Arguments that make any fixture tool perform these steps.
pub fn steps(steps: impl Into<Vec<Step>>) -> Value {
    json!({"steps": steps.into()})
}
