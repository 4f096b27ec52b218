//! MCP servers and in-process tools behind one engine.

mod builder;
mod output;
mod serve;
mod server;
mod sources;
mod tool;

use std::fmt;
use std::sync::Arc;

pub use builder::ToolboxBuilder;
#[cfg(feature = "agent")]
pub(crate) use builder::toolbox_options;
use futures_util::FutureExt;
pub use output::Output;
use serde::Serialize;
pub use server::McpServer;
#[cfg(feature = "agent")]
pub(crate) use sources::WAIT_TOOL;
pub(crate) use sources::{Source, Sources};
use tokio::sync::watch;
pub use tool::{Tool, ToolError};
use toolscout_config::{Config, Folders};
use toolscout_engine::{Approver, Call, CallError, Engine, Found};
use toolscout_json::Raw;
use toolscout_search::{Answer, OutageKind};

use crate::results::Answerable;
use crate::{Error, Results, ToolInfo};

/// MCP servers and in-process [`Tool`]s, to search and call as one set. Clones share it, and its
/// servers stop when the last of them is dropped.
///
/// ```
/// use serde_json::{Value, json};
/// use toolscout::{Tool, Toolbox};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), toolscout::Error> {
/// let toolbox = Toolbox::builder()
///     .tool(Tool::new("flip_coin", "Toss a coin", |_: Value| async { Ok("heads") }))
///     .search_model("none")
///     .start()
///     .await?;
/// assert!(toolbox.wait_for_servers().await.is_empty());
/// assert_eq!(toolbox.tools().len(), 1);
///
/// let results = toolbox.search("toss a coin", 5).await?;
/// assert_eq!(toolbox.call(results.hits()[0].tool.name(), json!({})).await?.text(), "heads");
/// toolbox.stop().await;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Toolbox(Arc<Running>);

struct Running {
    engine: Arc<Engine>,
    is_stopped: watch::Sender<bool>,
}

/// A server whose tools are missing or cannot be called.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), toolscout::Error> {
/// let config = r#"{"mcpServers": {"shop": {"url": "${SHOP_URL}"}}}"#;
/// let toolbox = toolscout::Toolbox::builder().config_json(config).env_clear().start().await?;
/// let outage = &toolbox.outages()[0];
/// assert_eq!(outage.server, "shop");
/// assert_eq!(outage.error.as_deref(), Some("the variable SHOP_URL is not set"));
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outage {
    /// Its name in the config.
    pub server: String,
    /// Why it has failed, or `None` while it is starting.
    pub error: Option<String>,
}

impl Toolbox {
    /// A builder with no tools.
    pub fn builder() -> ToolboxBuilder {
        ToolboxBuilder::default()
    }

    pub(crate) fn new(config: Config, folders: &Folders, tools: Vec<Tool>) -> Result<Self, Error> {
        let (servers, runners) = sources::in_process(tools, &config)?;
        let engine = Engine::start_with(config, folders, servers, runners);
        Ok(Self(Arc::new(Running { engine, is_stopped: watch::Sender::new(false) })))
    }

    pub(crate) fn engine(&self) -> &Arc<Engine> {
        &self.0.engine
    }

    /// Takes the queries of [`Index::search`](crate::Index::search). It waits briefly for servers
    /// that are starting, and the text of its results names those that are missing.
    pub async fn search(&self, query: &str, limit: usize) -> Result<Results, Error> {
        Error::check_runtime()?;
        Results::new(self.engine().search(query, limit).await)
    }

    /// Calls `server__tool`, `mcp__server__tool`, or a name that only one tool has. The call is
    /// sent at most once, and dropping the future cancels it.
    ///
    /// A tool's own failure is an [`Output`]. A tool that the config wants a person asked about
    /// is refused.
    pub async fn call(&self, name: &str, arguments: impl Serialize) -> Result<Output, Error> {
        Error::check_runtime()?;
        let arguments = serde_json::to_string(&arguments)
            .map_err(|error| Error::Call(format!("The call was not run: {error}.")))?;
        self.call_with(name, &arguments, None).await
    }

    pub(crate) async fn call_with(
        &self,
        name: &str,
        arguments: &str,
        approver: Option<&dyn Approver>,
    ) -> Result<Output, Error> {
        let failed = |error| match error {
            CallError::Unresolved(why) => Error::UnknownTool(why),
            other => Error::Call(other.to_string()),
        };
        if *self.0.is_stopped.borrow() {
            return Err(Error::Call("The call was not run: the toolbox has been stopped.".into()));
        }
        self.engine().check_nesting(arguments).map_err(failed)?;
        let arguments = Some(parse_arguments(arguments).map_err(Error::Call)?);
        let call = Call { name, arguments, approver, ..Call::default() };
        Ok(Output { json: self.engine().call(call).await.map_err(failed)?.json })
    }

    /// The tools that are known now, without the denied ones.
    pub fn tools(&self) -> Vec<ToolInfo> {
        self.engine().snapshot().catalog().entries().iter().cloned().map(ToolInfo).collect()
    }

    /// The servers that are still starting, or have failed.
    pub fn outages(&self) -> Vec<Outage> {
        let outages = self.engine().outages().into_iter().map(|outage| Outage {
            server: outage.server,
            error: match outage.kind {
                OutageKind::Starting => None,
                OutageKind::Failed(error) => Some(error),
            },
        });
        outages.collect()
    }

    /// Waits until every server has listed its tools or failed, and gives those that have failed.
    pub async fn wait_for_servers(&self) -> Vec<Outage> {
        if Error::check_runtime().is_ok() {
            let mut stopped = self.0.is_stopped.subscribe();
            tokio::select! {
                () = self.engine().settle() => {}
                _ = stopped.wait_for(|&is_stopped| is_stopped) => {}
            }
        }
        self.outages()
    }

    /// Stops every server for good, and waits until they are gone. Call it before the program
    /// exits, so that they can end in good order.
    pub async fn stop(&self) {
        self.0.is_stopped.send_replace(true);
        self.engine().stop().await;
        toolscout_oauth::finish_refreshes().await;
    }
}

/// Backends give the empty text for a call without arguments.
pub(crate) fn parse_arguments(text: &str) -> Result<Raw<'_>, String> {
    match text.trim() {
        "" => Ok(Raw::EMPTY_OBJECT),
        text => Raw::parse(text).map_err(|error| {
            format!("The arguments are no valid JSON: {error}. The call was not run.")
        }),
    }
}

impl Drop for Running {
    /// Background work may hold the engine for a while yet. The first poll tells its servers to stop.
    fn drop(&mut self) {
        self.engine.stop().now_or_never();
    }
}

impl Answerable for Found {
    fn answer(&self) -> Answer<'_> {
        Found::answer(self)
    }
}

impl fmt::Debug for Toolbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Toolbox").finish_non_exhaustive()
    }
}
