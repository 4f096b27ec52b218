//! A toolbox as an MCP server, through the same gateway as `toolscout serve`.

use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpListener;
use toolscout_config::MIN_TOKEN_BYTES;
use toolscout_gateway::{Access, Gateway, serve_http};
use toolscout_http::Token;

use crate::{Error, Toolbox};

impl Toolbox {
    /// Serves one MCP client until its input ends. The client sees `search_tools`, two call tools
    /// and the always-loaded tools, and the config's permissions apply.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), toolscout::Error> {
    /// let toolbox = toolscout::Toolbox::builder().start().await?;
    /// let (input, mut output) = (br#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#, Vec::new());
    /// toolbox.serve(&input[..], &mut output).await?;
    /// assert_eq!(output, b"{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\n");
    /// # Ok(()) }
    /// ```
    pub async fn serve(
        &self,
        input: impl AsyncRead + Unpin,
        output: impl AsyncWrite + Unpin,
    ) -> Result<(), Error> {
        Error::check_runtime()?;
        Ok(Gateway::new(self.engine().clone()).serve(input, output).await?)
    }

    /// The same on this process's standard input and output, which nothing else may then use.
    ///
    /// ```no_run
    /// # async fn example() -> Result<(), toolscout::Error> {
    /// toolscout::Toolbox::builder().config_file(".mcp.json").start().await?.serve_stdio().await
    /// # }
    /// ```
    pub async fn serve_stdio(&self) -> Result<(), Error> {
        self.serve(tokio::io::stdin(), tokio::io::stdout()).await
    }

    /// Serves Streamable HTTP at `/mcp`, to callers that send `token` as their bearer token. After
    /// `stop` it lets the requests in flight finish.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), toolscout::Error> {
    /// let toolbox = toolscout::Toolbox::builder().start().await?;
    /// let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    /// toolbox.serve_http(listener, "a long random secret", std::future::ready(())).await
    /// # }
    /// ```
    pub async fn serve_http(
        &self,
        listener: TcpListener,
        token: &str,
        stop: impl Future<Output = ()>,
    ) -> Result<(), Error> {
        Error::check_runtime()?;
        if token.trim().len() < MIN_TOKEN_BYTES {
            return Err(Error::config(format!("a token needs {MIN_TOKEN_BYTES} characters")));
        }
        let access = Access::Bearer(Token::new(token.trim()));
        Ok(serve_http(self.engine().clone(), listener, access, stop).await?)
    }
}
