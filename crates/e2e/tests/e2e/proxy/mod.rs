//! `toolscout proxy`, between a client and a backend that are both played here.

mod access;
mod agent;
mod backend;
mod client;
mod connector;
mod deferral;
mod failures;
mod hosted;
mod own_search;
mod prefix;
mod responses;
mod streams;

use self::backend::*;
use self::client::*;
use crate::harness::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Api {
    Messages,
    Responses,
    Chat,
}

const APIS: [Api; 3] = [Api::Messages, Api::Responses, Api::Chat];

/// Each dialect, streamed and not.
fn every_way() -> impl Iterator<Item = (Api, bool)> {
    APIS.into_iter().flat_map(|api| [(api, true), (api, false)])
}

impl Api {
    fn path(self) -> &'static str {
        match self {
            Self::Messages => "/v1/messages",
            Self::Responses => "/v1/responses",
            Self::Chat => "/v1/chat/completions",
        }
    }

    fn history_key(self) -> &'static str {
        if self == Self::Responses { "input" } else { "messages" }
    }

    /// A tool whose one argument, `id`, is required.
    fn tool(self, name: &str, description: &str) -> Value {
        let schema = json!({"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]});
        let named = json!({"name": name, "description": description});
        match self {
            Self::Messages => named.with("input_schema", schema),
            Self::Responses => named.with("parameters", schema).with("type", json!("function")),
            Self::Chat => json!({"type": "function", "function": named.with("parameters", schema)}),
        }
    }

    /// A built-in, and three MCP tools.
    fn shop(self) -> Vec<Value> {
        vec![
            self.tool("Bash", "Run a command"),
            self.tool(REFUND, "Give a customer their money back"),
            self.tool(TRACK, "Find where a parcel is"),
            self.tool("mcp__sky__forecast", "Get the weather for a city"),
        ]
    }
}

const PROXY_TOKEN: &str = "the-proxys-token";
const REFUND: &str = "mcp__shop__issue_refund";
const TRACK: &str = "mcp__shop__track_parcel";

/// A proxy in front of its backend.
struct Rig {
    proxy: Service,
    backend: Backend,
    sandbox: Sandbox,
}

impl Rig {
    /// Defers however few tools there are.
    fn deferring() -> Self {
        Self::new(&["--tool-search", "true"])
    }

    fn new(flags: &[&str]) -> Self {
        Self::on(Sandbox::new(), flags)
    }

    fn on(sandbox: Sandbox, flags: &[&str]) -> Self {
        let backend = Backend::start();
        Self { proxy: start_proxy(&sandbox, &backend.url(), flags), backend, sandbox }
    }

    /// Has the model give these `replies`, and returns what `talk` gets for its next request.
    #[track_caller]
    fn play<const N: usize>(&self, talk: &mut Talk, replies: [Vec<Piece>; N]) -> Heard {
        self.backend.script(replies);
        let heard = talk.ask(&self.proxy);
        assert_eq!(self.backend.unplayed(), 0, "{heard:#?}");
        heard
    }
}

fn start_proxy(sandbox: &Sandbox, backend: &str, flags: &[&str]) -> Service {
    sandbox.listening(
        &[&["proxy", "--backend", backend, "--listen", "0", "--model", "none"], flags].concat(),
    )
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The names of the tools in a request of any dialect.
fn tool_names(request: &Value) -> Vec<&str> {
    items(&request["tools"])
        .map(|tool| text(&tool.get("function").unwrap_or(tool)["name"]))
        .collect()
}
