use std::fmt;
use std::time::Duration;

use serde_json::{Value, json};

/// How to reach one MCP server. Its texts are taken as they are: `${NAME}` is not expanded.
///
/// ```
/// use std::time::Duration;
/// use toolscout::{McpServer, Toolbox};
///
/// let files = McpServer::stdio("npx", ["-y", "@modelcontextprotocol/server-filesystem", "."])
///     .env("LOG_LEVEL", "error")
///     .cwd("/srv/notes")
///     .always_load(true);
/// let shop = McpServer::http("https://shop.example/mcp")
///     .header("Authorization", "Bearer secret")
///     .timeout(Duration::from_secs(90));
/// let builder = Toolbox::builder().mcp_server("files", files).mcp_server("shop", shop);
/// assert!(!format!("{builder:?}").contains("secret"));
/// ```
#[derive(Clone)]
#[must_use]
pub struct McpServer(pub(super) Value);

impl McpServer {
    /// A program that is started when it is needed.
    pub fn stdio(command: impl AsRef<str>, args: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let args: Vec<_> = args.into_iter().map(literal).collect();
        Self(json!({"command": literal(command), "args": args}))
    }

    /// A remote server, on Streamable HTTP or the older SSE transport.
    pub fn http(url: impl AsRef<str>) -> Self {
        Self(json!({"type": "http", "url": literal(url)}))
    }

    /// Sets a variable for a program, which no other server then inherits.
    pub fn env(mut self, name: &str, value: impl AsRef<str>) -> Self {
        self.0["env"][name] = literal(value);
        self
    }

    /// The folder that a program starts in.
    pub fn cwd(mut self, folder: impl AsRef<str>) -> Self {
        self.0["cwd"] = literal(folder);
        self
    }

    /// Sets a header for a remote server.
    pub fn header(mut self, name: &str, value: impl AsRef<str>) -> Self {
        self.0["headers"][name] = literal(value);
        self
    }

    /// Whether a model has all of its tools from the start, or none.
    pub fn always_load(mut self, always_load: bool) -> Self {
        self.0["alwaysLoad"] = always_load.into();
        self
    }

    /// How long a call may take, from one second up.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.0["timeout"] = json!(timeout.as_millis().clamp(1000, u32::MAX.into()));
        self
    }
}

/// `text` as a config spells it. A program may have it from anyone, and it must read no variable.
fn literal(text: impl AsRef<str>) -> Value {
    text.as_ref().replace("${", "${TOOLSCOUT_DOLLAR:-$}{").into()
}

impl fmt::Debug for McpServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("McpServer").finish_non_exhaustive()
    }
}
