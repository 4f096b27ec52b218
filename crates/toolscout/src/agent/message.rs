use std::time::Duration;

use crate::{Outage, Output};

/// One step of a query. See [the crate's first page](crate) for an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Message {
    /// The first message of every query.
    #[non_exhaustive]
    Init {
        /// Whether tools are kept out of the context until they are searched for.
        tool_search: bool,
        /// The tools that the model has without a search.
        loaded: Vec<String>,
        /// The servers that are still starting, or have failed.
        outages: Vec<Outage>,
    },
    /// A piece of a [`Text`](Self::Text) to come, if the options ask for these. A
    /// [`Retry`](Self::Retry) voids the pieces since the last [`Usage`](Self::Usage).
    TextDelta(String),
    /// What the model has said in one reply.
    Text(String),
    /// What one reply has cost.
    Usage(Usage),
    /// The model has searched for tools.
    #[non_exhaustive]
    Search {
        /// What it asked for.
        query: String,
        /// The tools that it was given in full.
        loaded: Vec<String>,
    },
    /// The model asks for a call. Nothing of it happens until the next message is asked for.
    #[non_exhaustive]
    ToolCall {
        /// The backend's id of the call.
        id: String,
        /// The real tool, also where the model went through the wrapper.
        name: String,
        /// JSON text, unless the model failed at that.
        arguments: String,
    },
    /// A call has ended, or was refused.
    #[non_exhaustive]
    ToolResult {
        /// That of its [`ToolCall`](Self::ToolCall).
        id: String,
        /// That of its [`ToolCall`](Self::ToolCall).
        name: String,
        /// Whole, also where the model is shown only its start.
        output: Output,
    },
    /// A summary has replaced the older history, and the tools that were found in it.
    #[non_exhaustive]
    Compacted {
        /// About how large the context had become.
        tokens_before: usize,
        /// What the model keeps of it.
        summary: String,
    },
    /// A request has failed, and will be sent again.
    #[non_exhaustive]
    Retry {
        /// How long from now.
        delay: Duration,
        /// What went wrong.
        reason: String,
    },
    /// The last message of a query that has succeeded.
    Answer(Answer),
}

/// The end of a query. See [`query`](crate::query) for an example.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    /// The model's last reply.
    pub text: String,
    /// How many replies it took, besides summaries.
    pub turns: usize,
    /// What the whole query has cost.
    pub usage: Usage,
}

/// Tokens, as the backend counts them. See [`query`](crate::query) for an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// All that the model read, from the prompt cache or not.
    pub input_tokens: u64,
    /// All that it wrote.
    pub output_tokens: u64,
}

impl Usage {
    pub(super) fn add(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
    }
}
