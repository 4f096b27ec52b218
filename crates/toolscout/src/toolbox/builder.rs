use super::Sources;
use crate::{Error, Toolbox};

/// The options that a toolbox and an agent have in common, for a type that has `sources`.
macro_rules! toolbox_options {
    () => {
        /// Reads servers and settings from a file such as `.mcp.json`, in any client's format. A
        /// later server replaces an earlier one of its name. No file is read unless it is named.
        pub fn config_file(mut self, path: impl Into<std::path::PathBuf>) -> Self {
            self.sources.configs.push($crate::toolbox::Source::File(path.into()));
            self
        }

        /// The same from text.
        pub fn config_json(mut self, json: impl Into<String>) -> Self {
            self.sources.configs.push($crate::toolbox::Source::Json(json.into()));
            self
        }

        /// Adds an MCP server. Its tools are named `name__tool`.
        pub fn mcp_server(mut self, name: &str, server: $crate::McpServer) -> Self {
            self.sources.add_server(name, server);
            self
        }

        /// Adds an in-process tool.
        pub fn tool(self, tool: $crate::Tool) -> Self {
            self.tools([tool])
        }

        /// Adds in-process tools.
        pub fn tools(mut self, tools: impl IntoIterator<Item = $crate::Tool>) -> Self {
            self.sources.tools.extend(tools);
            self
        }

        /// Tools that cannot be found or run, whatever allows them: names, servers, or patterns
        /// such as `mcp__github__delete_*`. The `mcp__` may be left out.
        pub fn disallowed_tools(mut self, patterns: impl IntoIterator<Item: Into<String>>) -> Self {
            self.sources.denied.extend(patterns.into_iter().map(Into::into));
            self
        }

        /// Sets a variable on top of this process's. Settings such as `MCP_TIMEOUT`, `${NAME}` in
        /// configs, and the servers' processes all see it.
        pub fn env(
            mut self,
            name: impl Into<std::ffi::OsString>,
            value: impl Into<std::ffi::OsString>,
        ) -> Self {
            self.sources.variables.push((name.into(), value.into()));
            self
        }

        /// Leaves out this process's variables, so that only those from `env` count.
        pub fn env_clear(mut self) -> Self {
            self.sources.is_isolated = true;
            self
        }

        /// What searches by meaning: `english` (default), `multilingual`, `none`, a Hugging Face
        /// model or a folder. Until it has been downloaded, searches are by words.
        pub fn search_model(mut self, name: impl Into<String>) -> Self {
            self.sources.model = Some(name.into());
            self
        }
    };
}

#[cfg(feature = "agent")]
pub(crate) use toolbox_options;

/// Says what a [`Toolbox`] is to hold.
///
/// ```
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() {
/// let builder = toolscout::Toolbox::builder()
///     .config_json(r#"{"toolscout": {"permisions": {}}}"#)
///     .disallowed_tools(["mcp__github__delete_*"])
///     .env_clear()
///     .env("MCP_TIMEOUT", "10000");
/// assert!(builder.start().await.unwrap_err().to_string().contains("permissions"));
/// # }
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ToolboxBuilder {
    sources: Sources,
}

impl ToolboxBuilder {
    toolbox_options!();

    /// Returns at once. A server whose tools are cached starts at its first call, and the others
    /// are listed in the background.
    pub async fn start(self) -> Result<Toolbox, Error> {
        let (config, folders) = self.sources.read()?;
        Toolbox::new(config, &folders, self.sources.tools)
    }
}
