//! The gateway's main job, shown over the example servers.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::gateway::{self, CALL, CALL_READ, FIXED_TOOLS, Gateway, SEARCH, relayed};
use crate::mcp_client::McpClient;
use crate::sandbox::Sandbox;
use crate::token_count::{start_tokens, tokens};
use crate::workspace::{self, Profile};

pub fn run() -> Result<()> {
    Profile::Debug.build(&[gateway::PACKAGE, "toolscout-examples"])?;
    let sandbox = Sandbox::new()?;
    let mut gateway = Gateway::with_config(&sandbox, Profile::Debug, "examples/mcp.json".into());
    gateway.env.insert("CARGO_TARGET_DIR", workspace::target_dir());
    let serve = |tool_search| {
        let mut command = gateway.command(&sandbox, "serve");
        McpClient::connect(
            command.args(["--tool-search", tool_search]).current_dir(workspace::root()),
        )
    };

    // This run also fills the cache, from which the next one builds its overview.
    let mut everything = serve("false")?;
    let all_tools = everything.list_tools()?.value;
    let loaded_whole = start_tokens(&all_tools, &everything.instructions);
    drop(everything);

    let mut client = serve("true")?;
    let tools = client.list_tools()?.value;
    ensure!(tools.iter().map(|tool| &tool.name).eq(FIXED_TOOLS), "expected only {FIXED_TOOLS:?}");
    println!(
        "\n1. The servers in examples/mcp.json have {} tools. The model sees three:",
        all_tools.len()
    );
    for tool in &tools {
        show(&tool.name, &tool.description);
    }

    println!("\n2. It searches for what it needs:");
    let query = json!({"query": "convert miles to kilometres", "max_results": 2});
    let answer = show_call(&mut client, SEARCH, query, "calc__convert_length")?;

    println!("\n3. It calls what it found. Reads and writes go through different tools:");
    let marathon =
        relayed("calc__convert_length", json!({"value": 26.2, "from": "mi", "to": "km"}));
    show_call(&mut client, CALL_READ, marathon, "42.164813 km")?;
    let note = relayed("notes__create_note", json!({"title": "A marathon is 42.2 km"}));
    show_call(&mut client, CALL, note, "Created note 1")?;
    show_call(&mut client, CALL_READ, relayed("notes__list_notes", json!({})), "A marathon")?;

    let deferred = start_tokens(&tools, &client.instructions);
    ensure!(deferred < loaded_whole, "{deferred} tokens are no saving on {loaded_whole}");
    let saved = 100 * (loaded_whole - deferred) / loaded_whole;
    println!("\n4. Tokens (o200k):\n");
    println!("   {loaded_whole:>5}  on every turn with all tools loaded (--tool-search false)");
    println!("   {deferred:>5}  on every turn through toolscout, {saved}% fewer");
    println!("   {:>5}  more for the search answer above", tokens(&answer));
    Ok(())
}

fn show_call(
    client: &mut McpClient,
    tool: &str,
    arguments: Value,
    expected: &str,
) -> Result<String> {
    let title = format!("{tool} {arguments}");
    let answer = client.call(tool, arguments)?.value;
    show(&title, &answer);
    ensure!(answer.contains(expected), "the answer lacks `{expected}`");
    Ok(answer)
}

fn show(title: &str, text: &str) {
    println!("\n   {title}");
    for line in text.lines() {
        println!("   │ {line}");
    }
}
