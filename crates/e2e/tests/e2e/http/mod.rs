//! `serve --http`.

mod access;
mod callers;
mod requests;

use crate::harness::*;

const TOKEN: &str = "fake-gateway-token";

fn serving_notes(script: Script) -> (Sandbox, Fixture, Service) {
    let (mut sandbox, notes) = Sandbox::with_notes(script);
    sandbox.env("TOOLSCOUT_TOKEN", TOKEN);
    let service = sandbox.serve_http("0", &[]);
    (sandbox, notes, service)
}
