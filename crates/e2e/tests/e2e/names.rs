//! How tools are named, and which spellings reach them.

use std::collections::BTreeSet;

use crate::harness::*;

fn is_portable(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}

fn listed_names(sandbox: &Sandbox) -> Vec<String> {
    let mut client = sandbox.serve(Era::Modern, &["--tool-search", "false"]);
    client.list().loaded_tools()
}

#[test]
fn calls_and_select_accept_three_spellings() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let mut client = sandbox.connect();
    for name in ["add", "notes__add", "mcp__notes__add"] {
        assert_eq!(client.echo(name).tool, "add");
        assert_eq!(client.search(&format!("select:{name}")).hits(), ["notes__add"]);
    }
}

#[test]
fn an_ambiguous_bare_name_is_refused_with_the_candidates() {
    let (mut sandbox, notes) = Sandbox::with_notes(notebook());
    let diary = sandbox.add("diary", notebook());
    sandbox.warm_cache();
    let failure = sandbox.connect().call("add", json!({})).failure();
    assert_mentions(&failure, &["notes__add", "diary__add"]);
    notes.assert_never_called();
    diary.assert_never_called();
}

#[test]
fn a_bare_name_is_not_resolved_while_a_rival_may_still_appear() {
    let (mut sandbox, notes) = Sandbox::with_notes(notebook());
    sandbox.warm_cache();
    let diary = sandbox.add("diary", gated(notebook()));
    let mut client = sandbox.connect();
    let id = client.start_call("add", json!({}));
    settle();
    diary.open_gate();
    assert_mentions(&client.response(id).failure(), &["notes__add", "diary__add"]);
    notes.assert_never_called();
}

#[test]
fn a_misspelt_name_gets_the_right_one_suggested() {
    let mut sandbox = Sandbox::new();
    let weather = sandbox.add("weather", forecaster());
    let mut client = sandbox.connect();
    for name in ["weather__forcast", "wether__forecast", "forcast"] {
        assert_mentions(&client.call(name, json!({})).failure(), &["weather__forecast"]);
    }
    weather.assert_never_called();
}

#[test]
fn clashing_names_each_reach_their_own_tool() {
    let mut sandbox = Sandbox::new();
    let first = sandbox.add("a__b", serving([tool("c", "Count the sheep")]));
    let second = sandbox.add("a", serving([tool("b__c", "Water the garden")]));
    let mut client = sandbox.connect();
    for (query, fixture, tool) in [("sheep", first, "c"), ("garden", second, "b__c")] {
        let answer = client.search(query);
        let echo = client.echo(answer.hits()[0]);
        assert_eq!((echo.folder, echo.tool.as_str()), (fixture.folder.0, tool));
    }
}

#[test]
fn unportable_names_become_portable_distinct_and_stable() {
    let long = "x".repeat(100);
    let originals = ["a.b", "a/b", "a_b", "заметка", "записка", &long, &format!("{long}y")];
    let mut sandbox = Sandbox::new();
    sandbox.add("1 odd.server", serving(originals.map(|name| tool(name, "Anything"))));
    let names = listed_names(&sandbox);
    assert!(names.iter().all(|name| is_portable(name)), "{names:?}");

    let mut client = sandbox.connect();
    let reached: BTreeSet<_> = names.iter().map(|name| client.echo(name).tool).collect();
    assert_eq!(reached, originals.map(String::from).into());

    sandbox.add("0 earlier", notebook());
    let among_others = listed_names(&sandbox);
    assert!(names.iter().all(|name| among_others.contains(name)), "{among_others:?}");
}
