//! Serves the tool list in the file named by its argument. Only the two probe tools can be called.

use std::collections::HashMap;
use std::{env, fs};

use anyhow::{Context, Result};
use serde_json::Value;
use toolscout_examples::{Server, serve, text_result};
use xtask_replay::{ECHO_TOOL, MEGABYTE_TOOL, Recording, megabyte};

struct Replay {
    instructions: String,
    list: String,
    megabytes: HashMap<usize, String>,
}

impl Server for Replay {
    fn instructions(&self) -> &str {
        &self.instructions
    }

    fn list(&self) -> String {
        self.list.clone()
    }

    fn call(&mut self, name: &str, arguments: &Value) -> Option<String> {
        match name {
            ECHO_TOOL => Some(text_result(arguments["message"].as_str()?, false)),
            MEGABYTE_TOOL => {
                let count = arguments["message"].as_str()?.parse().ok()?;
                let result = || text_result(&megabyte().repeat(count), false);
                Some(self.megabytes.entry(count).or_insert_with(result).clone())
            }
            _ => None,
        }
    }
}

fn main() -> Result<()> {
    let file = env::args().nth(1).context("usage: xtask-replay RECORDING.json")?;
    let Recording { name, instructions, tools } = serde_json::from_slice(&fs::read(file)?)?;
    // A recording may be pretty-printed, and a message has to be one line.
    let list = format!(r#"{{"tools":{}}}"#, serde_json::to_string(&tools)?.replace('\n', ""));
    Ok(serve(&name, Replay { instructions, list, megabytes: HashMap::new() })?)
}
