use std::time::Duration;

use crate::{Environment, Error};

/// Waits and caching, under the variables that Claude Code's users already set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Startup {
    /// How long a server has to start and list its tools.
    pub start_timeout: Duration,
    /// How long the first list waits for the servers that it depends on.
    pub connect_wait: Duration,
    /// How long the first list waits for every server.
    pub wait_for_all: Duration,
    /// For servers with no `timeout` of their own.
    pub call_timeout: Option<Duration>,
    pub parallel_starts: usize,
    pub use_cache: bool,
}

impl Startup {
    pub(crate) fn read(environment: &Environment) -> Result<Self, Error> {
        let number = |name| environment.number(name);
        let millis =
            |name| Ok::<_, Error>(number(name)?.map(|ms| Duration::from_millis(ms.into())));
        let is_off = |name| matches!(environment.get(name), Some("0" | "false"));

        let connect_wait = millis("MCP_CONNECT_TIMEOUT_MS")?.unwrap_or(Duration::from_secs(5));
        let blocking_wait =
            if is_off("MCP_CONNECTION_NONBLOCKING") { connect_wait } else { Duration::ZERO };
        Ok(Self {
            start_timeout: millis("MCP_TIMEOUT")?.unwrap_or(Duration::from_secs(30)),
            connect_wait,
            wait_for_all: millis("CLAUDE_CODE_MCP_STARTUP_WAIT_MS")?
                .unwrap_or_default()
                .max(blocking_wait),
            call_timeout: millis("MCP_TOOL_TIMEOUT")?,
            parallel_starts: number("MCP_SERVER_CONNECTION_BATCH_SIZE")?
                .map_or(16, |size| size.clamp(1, 1024) as usize),
            use_cache: !is_off("MCP_DISCOVERY_CACHE"),
        })
    }
}
