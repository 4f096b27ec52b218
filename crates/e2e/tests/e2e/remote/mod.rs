//! Servers that are reached over HTTP.

mod credentials;
mod restarts;

use crate::harness::*;

/// A sandbox with one server, named `far`.
fn reaching(url: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.define("far", "url", json!(url));
    sandbox
}
