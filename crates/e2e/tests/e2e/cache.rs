//! The disk cache of what servers list.

use std::fs::{self, File};
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, SystemTime};

use crate::harness::*;

fn warm_notes() -> (Sandbox, Fixture) {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    sandbox.warm_cache();
    (sandbox, notes)
}

fn upgraded_notebook() -> Script {
    let mut script = notebook();
    script.tools.push(tool("archive", "Archive an old note"));
    script
}

fn only_cached_list(sandbox: &Sandbox) -> PathBuf {
    let [path] = sandbox.cached_lists().try_into().expect("one cached list");
    path
}

fn age_cache(sandbox: &Sandbox, hours: u64) {
    let file = File::options().write(true).open(only_cached_list(sandbox)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(hours * 3600)).unwrap();
}

#[test]
fn with_a_warm_cache_only_a_call_starts_a_server() {
    let (mut sandbox, notes) = Sandbox::with_notes(notebook());
    let weather = sandbox.add("weather", forecaster());
    sandbox.define("weather", "alwaysLoad", json!(true));
    let mut first = sandbox.connect();
    first.search("note");
    first.close();

    let mut client = sandbox.connect_as(Era::Modern);
    assert_eq!(client.list().loaded_tools(), ["weather__forecast"]);
    assert_eq!(client.search("keyword").hits(), ["notes__find"]);
    assert_eq!(client.search("select:notes__add").hits(), ["notes__add"]);
    settle();
    assert_eq!((notes.starts(), weather.starts()), (1, 1));
    client.echo("notes__add");
    assert_eq!((notes.starts(), weather.starts()), (2, 1));
}

#[test]
fn everything_a_server_lists_is_cached_even_if_some_of_it_is_slow() {
    let (sandbox, notes) = Sandbox::with_notes(Script {
        instructions: Some("Keeps a notebook".into()),
        prompts: vec![json!({"name": "first_prompt"}), json!({"name": "second_prompt"})],
        resources: vec![json!({"name": "index", "uri": "notes://index"})],
        templates: vec![json!({"name": "page", "uriTemplate": "notes://{page}"})],
        page_size: Some(1),
        on_prompts: vec![Step::AwaitGate],
        ..notebook()
    });
    thread::scope(|scope| {
        scope.spawn(|| sandbox.warm_cache());
        notes.wait_to_receive("prompts/list");
        settle();
        notes.open_gate();
    });
    let cached = fs::read_to_string(only_cached_list(&sandbox)).unwrap();
    let listed =
        ["Keeps a notebook", "keyword", "second_prompt", "notes://index", "notes://{page}"];
    assert_mentions(&cached, &listed);
}

#[test]
fn whatever_could_change_a_list_is_in_its_key() {
    let (mut sandbox, notes) = warm_notes();
    let starts_after = |sandbox: &Sandbox| {
        sandbox.warm_cache();
        notes.starts()
    };
    sandbox.env("UNRELATED", 1);
    sandbox.setting("answerTokens", json!(900));
    assert_eq!(starts_after(&sandbox), 1);
    sandbox.define("notes", "args", json!([notes.folder.0, "--verbose"]));
    assert_eq!(starts_after(&sandbox), 2);
    sandbox.define("notes", "env", json!({"ACCOUNT": "${ACCOUNT_NAME:-first}"}));
    assert_eq!(starts_after(&sandbox), 3);
    sandbox.env("ACCOUNT_NAME", "second");
    assert_eq!(starts_after(&sandbox), 4);

    let elsewhere = sandbox.command(&["status"]).current_dir(sandbox.path("home")).output();
    assert!(elsewhere.unwrap().status.success());
    assert_eq!(notes.starts(), 5, "the working folder is inherited");
    sandbox.define("notes", "cwd", json!(sandbox.path("toolscout")));
    assert_eq!(starts_after(&sandbox), 6);
}

#[test]
fn a_list_is_refreshed_whenever_its_server_starts() {
    let (sandbox, notes) = warm_notes();
    notes.rescript(upgraded_notebook());
    let mut client = sandbox.connect();
    assert!(client.search("archive").hits().is_empty());
    client.echo("notes__add");
    client.wait_for_hit("archive", "notes__archive");
    client.close();
    assert_eq!(sandbox.connect().search("archive").hits(), ["notes__archive"]);
}

#[test]
fn a_list_under_a_day_old_is_trusted() {
    let (sandbox, notes) = warm_notes();
    age_cache(&sandbox, 23);
    let mut client = sandbox.connect();
    assert_eq!(client.search("keyword").hits(), ["notes__find"]);
    settle();
    assert_eq!(notes.starts(), 1);
}

#[test]
fn an_old_list_is_served_while_one_process_refreshes_it() {
    let (sandbox, notes) = warm_notes();
    age_cache(&sandbox, 25);
    notes.rescript(gated(upgraded_notebook()));
    let mut refresher = sandbox.connect();
    notes.wait_for_starts(2);
    let mut other = sandbox.connect();
    for client in [&mut refresher, &mut other] {
        assert_eq!(client.search("keyword").hits(), ["notes__find"]);
    }
    settle();
    notes.open_gate();
    refresher.wait_for_hit("archive", "notes__archive");
    notes.wait_for_stop();
    assert_eq!(sandbox.connect().search("archive").hits(), ["notes__archive"]);
    assert_eq!(notes.starts(), 2);
}

#[test]
fn status_reports_an_old_list_without_starting_its_server() {
    let (sandbox, notes) = warm_notes();
    age_cache(&sandbox, 25);
    let report = sandbox.run(&["status", "--json"]).expect_code(0).json();
    assert_eq!(report["servers"][0]["listAgeSeconds"].as_u64().unwrap() / 3600, 25);
    assert_eq!(notes.starts(), 1);
}

#[test]
fn an_unchanged_list_counts_as_new_after_its_refresh() {
    let (sandbox, _) = warm_notes();
    age_cache(&sandbox, 25);
    let _client = sandbox.connect();
    wait_until("a fresh cache file", || {
        let modified = fs::metadata(only_cached_list(&sandbox)).unwrap().modified().unwrap();
        modified.elapsed().unwrap_or_default() < Duration::from_secs(3600)
    });
}

#[test]
fn mcp_discovery_cache_0_neither_reads_nor_writes() {
    let (mut sandbox, notes) = warm_notes();
    notes.rescript(upgraded_notebook());
    sandbox.env("MCP_DISCOVERY_CACHE", 0);
    let mut client = sandbox.connect();
    assert_eq!(client.search("archive").hits(), ["notes__archive"]);
    client.close();
    assert_omits(&fs::read_to_string(only_cached_list(&sandbox)).unwrap(), &["archive"]);
}

#[test]
fn a_corrupt_cache_is_rebuilt() {
    let (sandbox, notes) = warm_notes();
    let path = only_cached_list(&sandbox);
    let intact = fs::read(&path).unwrap();
    let altered = String::from_utf8_lossy(&intact).replace("keyword", "keyward");
    for corrupt in [
        &intact[..intact.len() / 2],
        altered.as_bytes(),
        b"",
        b"\xff\x00\xfe",
        b"[1]",
        br#"{"tools":7}"#,
    ] {
        fs::write(&path, corrupt).unwrap();
        let starts = notes.starts();
        for _ in 0..2 {
            let mut client = sandbox.connect();
            assert_eq!(client.search("keyword").hits(), ["notes__find"]);
            client.close();
            assert_eq!(notes.starts(), starts + 1);
        }
    }
}

#[test]
fn a_cache_that_cannot_be_written_stops_nothing() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.write("toolscout/cache", "a file where the folder belongs");
    let mut client = sandbox.connect();
    assert_eq!(client.search("keyword").hits(), ["notes__find"]);
    client.echo("notes__find");
}
