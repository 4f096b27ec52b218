//! An agent with one tool of its own: `cargo run --example agent -- URL MODEL PROMPT [CONFIG...]`.

use toolscout::{Backend, Message, Options, Tool, query};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Order {
    id: u32,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, url, model, prompt, configs @ ..] = &arguments[..] else {
        return Err("expected URL MODEL PROMPT [CONFIG...]".into());
    };
    let track = Tool::new("track_order", "Say where an order is", |order: Order| async move {
        Ok(format!("Order {} left the warehouse today.", order.id))
    });
    let options = Options::new(Backend::new(url, model))
        .tool(track.server("shop").search_hint("parcel delivery"))
        .allowed_tools(["mcp__shop__*"])
        .max_turns(10);

    let mut messages = query(prompt, configs.iter().fold(options, Options::config_file));
    while let Some(message) = messages.next().await {
        match message? {
            Message::Search { query, loaded, .. } => println!("{query:?} found {loaded:?}"),
            Message::ToolCall { name, arguments, .. } => println!("calling {name:?} {arguments:?}"),
            Message::Answer(answer) => println!("{}", answer.text),
            _ => {}
        }
    }
    Ok(())
}
