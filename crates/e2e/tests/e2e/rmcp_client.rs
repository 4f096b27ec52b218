//! The official Rust SDK as a client that shares none of our reading of the protocol.

use std::process::Stdio;

use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};

use crate::harness::*;

async fn search_and_call(sandbox: &Sandbox, lifecycle: ClientLifecycleMode) {
    let mut command = tokio::process::Command::from(sandbox.command(&["serve"]));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
    let mut gateway = command.spawn().unwrap();
    let pipes = (gateway.stdout.take().unwrap(), gateway.stdin.take().unwrap());
    let client = ().serve_with_lifecycle(pipes, lifecycle).await.unwrap();

    let tools = client.list_all_tools().await.unwrap();
    assert_eq!(column(&json!(tools), "name"), OWN_TOOLS);
    let call = async |params: Value| {
        let params: CallToolRequestParams = serde_json::from_value(params).unwrap();
        column(&json!(client.call_tool(params).await.unwrap().content), "text").concat()
    };
    let text = call(json!({"name": "search_tools", "arguments": {"query": "keyword"}})).await;
    assert_eq!(Answer { text }.hits(), ["notes__find"]);
    assert_eq!(parse(&call(call_params("notes__find", json!({}))).await)["tool"], "find");

    client.cancel().await.unwrap();
    assert!(gateway.wait().await.unwrap().success());
}

#[tokio::test]
async fn rmcp_searches_and_calls_in_both_eras() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
    for mode in
        [ClientLifecycleMode::Initialize, ClientLifecycleMode::Discover { preferred_versions }]
    {
        tokio::time::timeout(PATIENCE, search_and_call(&sandbox, mode)).await.unwrap();
    }
}
