//! Tool catalogs, ranked search, and the text that a model reads of both. No I/O, no async.
//!
//! A [`Catalog`] is an immutable set of [`Server`]s and their [`Tool`]s, each under one portable
//! name. An [`Index`] over it answers a [`Query`] with [`Results`], and an [`Answer`] turns those
//! into compact text within a token budget. Ranking is lexical until the index is given an
//! [`Encoder`].
//!
//! ```
//! use toolscout_search::{Catalog, Index, Query, catalog_file};
//!
//! let file = r#"{"servers":[{"name":"chat","tools":[
//!     {"name":"post_message","description":"Post a message to a channel"},
//!     {"name":"list_users","description":"List the people in the workspace"}]}]}"#;
//! let servers = catalog_file::read(file, |_, skipped| eprintln!("{skipped}"))?;
//! let index = Index::new(Catalog::new(servers).into());
//! let results = index.search(&Query::parse("posting to channels"), 5);
//! assert_eq!(index.catalog()[results.hits[0].tool].name(), "chat__post_message");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod catalog;
mod deferral;
mod index;
pub mod inputs;
mod meaning;
mod pattern;
mod query;
mod rank;
mod render;
mod results;
mod text;

pub use catalog::{
    Catalog, Entry, MalformedTool, Policy, Resolution, Server, Tool, ToolId, file as catalog_file,
    names,
};
pub use deferral::{Deferral, InvalidDeferral};
pub use index::Index;
pub use meaning::{Encoder, Reading, Table, Vectors};
pub use pattern::PATTERN_TOO_COSTLY;
pub use query::Query;
pub use rank::Confidence;
pub use rank::signals::Signals;
pub use render::{
    Answer, AnswerBudget, CALL_READ_TOOL, CALL_TOOL, LOGIN_NEEDED, Outage, OutageKind,
    SEARCH_TOOLS, definition, estimate_tokens, overview, signature, unresolved,
};
pub use results::{Form, Hit, Match, Results};
pub use text::{terms, tidy};
