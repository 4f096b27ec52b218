//! A running server, whichever way it is reached.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use toolscout_mcp::{Connection, HttpLink};

use crate::process::Process;

pub(crate) enum Link {
    Process(Box<Process>),
    Http(HttpLink),
}

impl Link {
    pub fn connection(&self) -> &Arc<Connection> {
        match self {
            Self::Process(process) => &process.connection,
            Self::Http(link) => &link.connection,
        }
    }

    /// Cancelled once the server can answer nothing more.
    pub fn end(&self) -> &CancellationToken {
        match self {
            Self::Process(process) => &process.output_ended,
            Self::Http(link) => &link.ended,
        }
    }

    pub async fn ended(&mut self) {
        match self {
            Self::Process(process) => process.ended().await,
            Self::Http(link) => link.ended.cancelled().await,
        }
    }

    pub async fn cause_of_end(&mut self) -> String {
        match self {
            Self::Process(process) => process.cause_of_end().await,
            Self::Http(link) => link.cause_of_end().await,
        }
    }

    pub fn with_last_words(&self, problem: String) -> String {
        match self {
            Self::Process(process) => process.with_last_words(problem),
            Self::Http(_) => problem,
        }
    }

    pub async fn stop(&mut self, reason: &str) {
        match self {
            Self::Process(process) => process.stop(reason).await,
            Self::Http(link) => link.stop(reason).await,
        }
    }
}
