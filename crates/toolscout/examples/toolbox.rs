//! Searches and calls an in-process tool beside the servers of a config, or serves them all:
//! `cargo run --example toolbox -- [--serve] [CONFIG...]`.

use serde_json::json;
use toolscout::{Error, Tool, Toolbox, ToolboxBuilder};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Text {
    /// What to count the words of
    text: String,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let count = Tool::new("count_words", "Count the words in a text", |input: Text| async move {
        Ok(input.text.split_whitespace().count().to_string())
    });
    let configs = std::env::args().skip(1).filter(|argument| argument != "--serve");
    let builder = configs.fold(Toolbox::builder(), ToolboxBuilder::config_file);
    let toolbox = builder.tool(count.read_only(true).search_hint("length")).start().await?;

    if std::env::args().any(|argument| argument == "--serve") {
        toolbox.serve_stdio().await?;
    } else {
        println!("{}", toolbox.search("count words", 5).await?);
        let output = toolbox.call("count_words", json!({"text": "one two three"})).await?;
        println!("{} words", output.text());
    }
    toolbox.stop().await;
    Ok(())
}
