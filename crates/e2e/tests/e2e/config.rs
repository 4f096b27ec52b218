//! Finding, merging and diagnosing config files.

use crate::harness::*;

fn config_of(name: &str, fixture: &Fixture) -> Value {
    json!({"mcpServers": {name: {"command": FIXTURE, "args": [fixture.folder.0]}}})
}

fn server_names(output: Output) -> Vec<String> {
    column(&output.expect_code(0).json()["servers"], "name")
}

#[test]
fn a_broken_config_is_reported_with_file_line_and_fix() {
    let sandbox = Sandbox::new();
    for (third_line, facts) in [
        (r#""mcpServers": {"a": {"command": oops}}"#, &[][..]),
        (r#""mcpServers": {"a": {"command": "x", "args": "-y"}}"#, &["args"]),
        (r#""mcpServers": {"a": {"args": []}}"#, &["command"]),
        (r#""toolscout": {"permisions": {}}"#, &["permisions", "permissions"]),
        (r#""toolscout": {"permissions": {"denny": []}}"#, &["denny", "deny"]),
        (r#""toolscout": {"permissions": {"deny": "a__*"}}"#, &["deny"]),
        (r#""toolscout": {"permissions": {"deny": ["a__*"], "deny": []}}"#, &["deny"]),
        (r#""toolscout": {"tools": {"a__b": {"readonly": true}}}"#, &["readOnly"]),
        (r#""toolscout": {"limits": {"nestng": 5}}"#, &["nesting"]),
        (r#""toolscout": {"toolSearch": "auto:101"}"#, &["auto:N"]),
        (r#""toolscout": {"contextWindow": -1}"#, &["contextWindow"]),
    ] {
        let path = sandbox.write("broken.json", format!("{{\n\n  {third_line}\n}}\n"));
        let output = sandbox.run(&["serve", "--config", &path]).expect_code(1);
        assert_eq!(output.stdout, "");
        assert_mentions(&output.stderr, &["broken.json:3"]);
        // A quotation of the faulty line is no explanation.
        let explanation = output.stderr.replace(third_line, "");
        facts.iter().for_each(|fact| assert_verbatim(&explanation, fact));
    }
}

#[test]
fn a_missing_config_is_named() {
    let sandbox = Sandbox::new();
    let output = sandbox.run(&["status", "--config", "nowhere.json"]).expect_code(1);
    assert_mentions(&output.stderr, &["nowhere.json"]);
}

#[test]
fn comments_trailing_commas_a_bom_and_foreign_keys_are_accepted() {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    let (command, folder) = (json!(FIXTURE), json!(notes.folder.0));
    let text = format!(
        "\u{feff}{{ // mine\r\n\"theme\": \"dark\", /* theirs */ \"mcpServers\": {{\"diary\": \
         {{\"type\": \"stdio\", \"trust\": true, \"command\": {command}, \"args\": [{folder},],}},}},}}"
    );
    sandbox.write(CONFIG, text);
    assert_eq!(server_names(sandbox.run(&["status", "--json"])), ["diary"]);
}

#[test]
fn named_configs_add_up_and_replace_the_default() {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    let [first, second] =
        ["first", "second"].map(|name| sandbox.write(name, config_of(name, &notes)));
    let output = sandbox.run(&["status", "--json", "--config", &first, "--config", &second]);
    assert_eq!(server_names(output), ["first", "second"]);
}

#[test]
fn a_later_config_cannot_drop_a_denial() {
    let (mut sandbox, notes) = Sandbox::with_notes(notebook());
    sandbox.setting("permissions", json!({"deny": ["notes__add"]}));
    let first = sandbox.path(CONFIG);
    let second = sandbox.write("second", json!({"toolscout": {"permissions": {"deny": ["x__*"]}}}));
    let mut client =
        sandbox.serve(Era::Modern, &["--config", first.to_str().unwrap(), "--config", &second]);
    client.call("notes__add", json!({})).failure();
    notes.assert_never_called();
    client.echo("notes__find");
}

#[test]
fn the_current_folder_is_read_only_when_named() {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    std::fs::remove_file(sandbox.path(CONFIG)).unwrap();
    sandbox.write("work/.mcp.json", config_of("local", &notes));
    sandbox.run(&["status"]);
    assert_eq!(notes.starts(), 0);
    let output = sandbox.run(&["status", "--json", "--config", ".mcp.json"]);
    assert_eq!(server_names(output), ["local"]);
}

#[test]
fn toolscout_home_holds_everything_that_is_written() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.run(&["call", "notes__add"]).expect_code(0);
    assert_eq!(sandbox.cached_lists().len(), 1);
    let strays = [sandbox.files_under("home"), sandbox.files_under("work")].concat();
    assert!(strays.is_empty(), "{strays:?}");
}

#[test]
fn catalogs_and_queries_may_have_comments_and_trailing_commas() {
    let sandbox = Sandbox::new();
    let tool =
        r#"{"name": "post", /* é */ "description": "Post a, ] // message", "inputSchema": {},}"#;
    let catalog = sandbox.write("catalog.json", format!("\u{feff}// mine\r\n[{tool},]"));
    let query = r#"{"query": "post a message", "relevant": [{"tool": "post"},]}"#;
    let queries = sandbox.write("queries.jsonl", format!("// mine\n{query},\n{query}\n"));
    let listed = sandbox.run(&["catalog", "--catalog", &catalog]).expect_code(0).json();
    assert_eq!(listed["servers"][0]["tools"][0]["description"], "Post a, ] // message");
    let report = sandbox.run(&["eval", "--json", "--catalog", &catalog, &queries]).expect_code(0);
    assert_eq!([&report.json()["answerable"], &report.json()["hitAt1"]], [&json!(2), &json!(1.0)]);
}
