//! A server made of a table of tools that share one state.

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use toolscout_examples::{Server, text_result};

use crate::schema::{self, Param};

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    Adds,
    Destroys,
}

type Handler<S> = Box<dyn Fn(&mut S, &Args) -> Result<String>>;

pub struct Toolbox<S> {
    instructions: &'static str,
    state: S,
    tools: Vec<(Value, Handler<S>)>,
}

impl<S> Toolbox<S> {
    pub fn new(instructions: &'static str, state: S) -> Self {
        Self { instructions, state, tools: Vec::new() }
    }

    pub fn add(
        &mut self,
        effect: Effect,
        name: &str,
        description: &str,
        params: Vec<Param>,
        handler: impl Fn(&mut S, &Args) -> Result<String> + 'static,
    ) {
        let definition = json!({
            "name": name,
            "description": description,
            "inputSchema": schema::object(params),
            "annotations": {
                "readOnlyHint": effect == Effect::Reads,
                "destructiveHint": effect == Effect::Destroys,
                "openWorldHint": false,
            },
        });
        self.tools.push((definition, Box::new(handler)));
    }
}

impl<S> Server for Toolbox<S> {
    fn instructions(&self) -> &str {
        self.instructions
    }

    fn list(&self) -> String {
        let definitions: Vec<_> = self.tools.iter().map(|(definition, _)| definition).collect();
        json!({"tools": definitions}).to_string()
    }

    fn call(&mut self, name: &str, given: &Value) -> Option<String> {
        let (definition, handler) = self.tools.iter().find(|(tool, _)| tool["name"] == name)?;
        let args = Args { given, properties: &definition["inputSchema"]["properties"] };
        Some(match handler(&mut self.state, &args) {
            Ok(text) => text_result(&text, false),
            Err(error) => text_result(&format!("{error:#}"), true),
        })
    }
}

/// A call's arguments, with the schema's defaults filled in.
pub struct Args<'a> {
    given: &'a Value,
    properties: &'a Value,
}

impl Args<'_> {
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let value = self.given.get(name).unwrap_or(&self.properties[name]["default"]);
        T::deserialize(value).map_err(|error| anyhow!("argument `{name}`: {error}"))
    }

    pub fn text(&self, name: &str) -> Result<String> {
        self.get(name)
    }

    pub fn number(&self, name: &str) -> Result<f64> {
        self.get(name)
    }
}

/// One item a line, in words that a model won't mistake for a failure when there are none.
pub fn lines(items: impl IntoIterator<Item = String>) -> String {
    let items: Vec<_> = items.into_iter().collect();
    if items.is_empty() { "Nothing found.".into() } else { items.join("\n") }
}
