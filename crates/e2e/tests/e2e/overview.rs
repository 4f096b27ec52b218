//! What the model is told at the start.

use crate::harness::*;

/// A generous bound: English text and JSON take about four bytes a token.
const MAX_BYTES_PER_TOKEN: usize = 5;

/// The gateway's instructions and tool list.
fn opening_text(sandbox: &Sandbox) -> String {
    let mut client = sandbox.serve(Era::Legacy, &[]);
    format!("{}{}", client.open()["instructions"], client.list().result()["tools"])
}

#[test]
fn a_small_catalog_is_shown_whole() {
    let hinted = tool("pin", "Pin it").with("_meta", json!({"anthropic/searchHint": "bookmark"}));
    let script = Script { instructions: Some("Keeps a journal.".into()), ..serving([hinted]) };
    let (mut sandbox, _) = Sandbox::with_notes(script);
    sandbox.add("weather", forecaster());
    sandbox.warm_cache();
    let list = sandbox.connect().list();
    let overview = list.tool("search_tools")["description"].as_str().unwrap();
    assert_mentions(
        overview,
        &["notes", "pin", "bookmark", "Keeps a journal", "weather", "forecast"],
    );
}

#[test]
fn a_large_catalog_fits_the_budget_until_that_is_raised() {
    let mut sandbox = Sandbox::new();
    let servers = ["ledger", "payroll", "stock"];
    for server in servers {
        sandbox.add(server, serving(reports(200)));
    }
    sandbox.warm_cache();
    let text = opening_text(&sandbox);
    assert!(text.len() <= 1000 * MAX_BYTES_PER_TOKEN, "{} bytes: {text}", text.len());
    assert_mentions(&text, &servers);

    sandbox.setting("overviewTokens", json!(10_000));
    assert_eq!(opening_text(&sandbox).matches("report_199").count(), servers.len());
}

#[test]
fn uncached_servers_are_named_without_their_live_state() {
    let (mut sandbox, _) = Sandbox::with_notes(gated(notebook()));
    sandbox.add("quitter", dying("licence expired"));
    let text = opening_text(&sandbox);
    assert_mentions(&text, &["notes", "quitter"]);
    assert_omits(&text, &["licence expired"]);
}

#[test]
fn the_same_config_gives_the_same_opening() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    for server in ["a", "b", "c"] {
        sandbox.add(server, serving(reports(5)));
    }
    sandbox.warm_cache();
    let first = opening_text(&sandbox);
    sandbox.run(&["call", "b__report_1"]).expect_code(0);
    assert_eq!(opening_text(&sandbox), first);
}
