//! Logins to remote MCP servers, by OAuth 2.1.
//!
//! A [`Login`] stands for one server's credentials, which all of the user's processes share. It
//! hands out the access token and refreshes it. [`Login::begin`] starts an [`Attempt`] to log in:
//! the user visits its URL, and [`Attempt::finish`] trades the [`Answer`] for tokens.
//!
//! ```
//! use toolscout_config::{Environment, Remote};
//! use toolscout_oauth::Login;
//!
//! # tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
//! # let state_folder = tempfile::tempdir()?;
//! let remote = Remote { url: "https://mcp.example.com/mcp".into(), ..Remote::default() };
//! let login = Login::new(state_folder.path(), &remote, &Environment::default());
//! assert_eq!(login.token().await?, None, "a login is needed");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod challenge;
mod client;
mod error;
mod flow;
mod grant;
mod login;
mod refresh;
mod store;
mod web;

pub use error::Error;
pub use flow::{Answer, Attempt, LoggedIn};
pub use login::{LoggedOut, Login};
pub use refresh::finish_refreshes;
pub use store::Place;
