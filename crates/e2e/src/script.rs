//! How a test tells the fixture server to behave, and what its tools answer.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Read at each start, so a test can change a server without changing its definition.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Script {
    pub era: Era,
    pub unknown_opening: UnknownOpening,
    pub instructions: Option<String>,
    pub tools: Vec<Value>,
    pub prompts: Vec<Value>,
    pub resources: Vec<Value>,
    pub templates: Vec<Value>,
    /// Declared besides those that its lists imply.
    pub capabilities: BTreeMap<String, Value>,
    /// Items on each page of a list. The second page's cursor is the empty string.
    pub page_size: Option<usize>,
    /// The last page repeats its own cursor.
    pub endless_pages: bool,
    /// Performed before the first message is read.
    pub on_start: Vec<Step>,
    /// Performed before `prompts/list` is answered.
    pub on_prompts: Vec<Step>,
    pub ignores_end_of_input: bool,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize)]
pub enum Era {
    /// Serves nothing before `initialize`.
    #[default]
    Legacy,
    /// Refuses `initialize`, checks `_meta`, and notifies subscribers only.
    Modern,
    /// Either, by how the client opens.
    Dual,
}

/// What a legacy server does with a request that comes before `initialize`.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub enum UnknownOpening {
    #[default]
    MethodNotFound,
    InvalidParams,
    Silence,
    Exit,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
pub enum Step {
    /// Blocks until the test opens this server's gate.
    AwaitGate,
    /// Blocks until this many calls have reached this step.
    Meet(usize),
    /// Reports this progress, if the request carries a token.
    Progress(u32),
    Stdout(String),
    /// Adds no line break.
    StdoutBytes(Vec<u8>),
    Stderr(String),
    Exit(i32),
    /// Swaps the tool list and announces it.
    ReplaceTools(Vec<Value>),
    /// Logs a message at this level.
    Log(String),
    /// Tells the subscribers of this resource that it has changed.
    Touch(String),
    /// Puts this method and params to the client, and answers with its `result` or `error` as text.
    Ask(String, Value),
    /// Answers with exactly this text as the `result`.
    RawResult(String),
    /// Answers with exactly this text as the `error`.
    RawError(String),
    /// Answers with a text of this many bytes.
    LongResult(usize),
}

/// The text of a tool's answer, unless a step gave another.
#[derive(Debug, Deserialize, Serialize)]
pub struct Echo {
    pub folder: PathBuf,
    pub tool: String,
    /// The request line, byte for byte.
    pub request: String,
    pub pid: u32,
    pub cwd: PathBuf,
    /// The command-line arguments after the folder.
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
}
