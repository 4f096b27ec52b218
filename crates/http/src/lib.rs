//! The HTTP plumbing that toolscout's crates share.
//!
//! [`client`] starts an HTTP client with the system's certificates and proxy, and [`describe`]
//! words its errors.
//!
//! ```
//! let client = toolscout_http::client().build()?;
//! let error = client.get("no address").build().unwrap_err();
//! assert!(toolscout_http::describe(error).contains("URL"));
//! # Ok::<(), reqwest::Error>(())
//! ```

mod client;

pub use client::{client, describe};
