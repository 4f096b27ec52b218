//! The HTTP plumbing that toolscout's crates share.
//!
//! [`client`] starts an HTTP client with the system's certificates and proxy, [`describe`] words
//! its errors, and [`events`] reads an event stream. For services, [`serve`] listens, a [`Guard`]
//! checks `Host` and `Origin`, and a [`Token`] checks `Authorization`.
//!
//! ```
//! let client = toolscout_http::client().build()?;
//! let error = client.get("no address").build().unwrap_err();
//! assert!(toolscout_http::describe(error).contains("URL"));
//! # Ok::<(), reqwest::Error>(())
//! ```

mod client;
mod events;
mod guard;
mod service;
mod token;

pub use client::{MAX_REDIRECTS, client, describe, same_origin_if, same_origin_only};
pub use events::{Event, events};
pub use guard::Guard;
pub use service::serve;
pub use token::{Token, unguessable};
