//! Everything a test needs, meant for `use crate::harness::*`.
//!
//! A [`Sandbox`] is a user's machine with [`Fixture`] servers configured. It runs commands and
//! connects a [`Client`]. No test asserts on speed: "does not wait" is shown by making the wait
//! longer than [`PATIENCE`], and "at once" by a rendezvous.

mod answer;
mod binary;
mod client;
mod dice;
mod fixture;
mod http;
mod message;
mod sandbox;
mod site;
#[cfg(target_os = "linux")]
mod terminal;
mod text;
mod tools;
mod wait;

pub use answer::*;
pub use client::*;
pub use dice::*;
pub use fixture::*;
pub use http::*;
pub use message::*;
pub use sandbox::*;
pub use serde_json::{Value, json};
pub use site::*;
pub use text::*;
pub use tools::*;
pub use toolscout_e2e::*;
pub use wait::*;
