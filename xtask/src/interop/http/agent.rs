//! The Python Claude Agent SDK, driven by the scripted model, finds a tool and calls it.

use anyhow::Result;
use serde_json::json;

use super::front::{Front, TOKEN};
use super::upstream::{Everything, Transport};
use super::{python, script};
use crate::gateway::{CALL, CALL_READ, relayed};
use crate::interop::clients::point_claude_code_at;
use crate::interop::model::{self, Anthropic, Call, MCP_SERVER};
use crate::interop::scenarios::{expect_only_fixed_tools, expect_result, search};
use crate::sandbox::Sandbox;

pub fn run(transport: Transport) -> Result<()> {
    let sandbox = Sandbox::new()?;
    let everything = Everything::start(&sandbox, transport)?;
    let front = Front::with_token(&json!({"everything": everything.definition}))?;
    front.service.explain(search_and_call(&sandbox, &front.url()))
}

fn search_and_call(sandbox: &Sandbox, url: &str) -> Result<()> {
    let calls = vec![
        search("sum of two numbers"),
        Call(CALL_READ, relayed("everything__get-sum", json!({"a": 1234, "b": 4321}))),
        Call(CALL, relayed("everything__echo", json!({"message": "ahoy 灯台"}))),
    ];
    let seen = model::play(&Anthropic, calls, |model_url| {
        let mut agent = sandbox.command(python());
        agent.arg(script("clients/agent.py")).args([MCP_SERVER, url]).env("TOKEN", TOKEN);
        point_claude_code_at(&mut agent, model_url);
        Ok(agent)
    })?;
    expect_only_fixed_tools(&seen)?;
    expect_result(&seen, 0, "everything__get-sum")?;
    expect_result(&seen, 1, "5555")?;
    expect_result(&seen, 2, "Echo: ahoy 灯台")
}
