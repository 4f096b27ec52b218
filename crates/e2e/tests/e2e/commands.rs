//! `search`, `call`, `status` and `catalog` from the shell.

use crate::harness::*;

#[test]
fn wrong_usage_exits_2() {
    let sandbox = Sandbox::new();
    for args in [
        &[][..],
        &["frobnicate"],
        &["search"],
        &["search", "--limit", "many", "note"],
        &["call"],
        &["call", "notes__add", "--catalog", "catalog.json"],
        &["serve", "--tool-search", "sometimes"],
    ] {
        let output = sandbox.run(args).expect_code(2);
        assert!(output.stdout.is_empty() && !output.stderr.is_empty(), "{output:?}");
    }
}

#[test]
fn help_names_every_command() {
    let help = Sandbox::new().run(&["--help"]).expect_code(0).stdout;
    assert_mentions(&help, &["serve", "search", "call", "status", "catalog"]);
}

#[test]
fn search_prints_what_the_model_would_be_shown() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let printed = sandbox.run(&["search", "add a note"]).expect_code(0).stdout;
    assert_eq!(printed.trim_end(), sandbox.connect().search("add a note").text.trim_end());
}

#[test]
fn search_json_prints_a_line_for_each_query() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let args = ["search", "--json", "--limit", "1", "-"];
    let output = sandbox.run_with_input(&args, "add a note\nzeppelin\n").expect_code(0);
    let lines: Vec<_> = output.stdout.lines().map(parse).collect();
    let score = &lines[0]["hits"][0]["score"];
    assert!(score.as_f64().unwrap() > 0.0);
    let hit = json!({"name": "notes__add", "server": "notes", "tool": "add", "score": score});
    let expected = [
        json!({"query": "add a note", "match": "good", "hits": [hit]}),
        json!({"query": "zeppelin", "match": "none", "hits": []}),
    ];
    assert_eq!(lines, expected);
}

#[test]
fn call_prints_the_text_or_the_raw_result() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let result = r#"{"content":[{"type":"text","text":"saved"}],"id":12345678901234567890123}"#;
    let arguments = steps([Step::RawResult(result.into())]).to_string();
    assert_eq!(sandbox.run(&["call", "add", &arguments]).expect_code(0).stdout, "saved\n");
    let raw = sandbox.run(&["call", "notes__add", &arguments, "--json"]).expect_code(0).stdout;
    assert_eq!(raw.trim_end(), result);
}

#[test]
fn call_accepts_json_on_several_lines() {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    sandbox.run(&["call", "notes__add", "{\n  \"text\": \"milk\"\r\n}"]).expect_code(0);
    assert_eq!(notes.wait_to_receive("tools/call")["params"]["arguments"], json!({"text": "milk"}));
}

#[test]
fn call_exits_1_and_says_why_when_it_fails() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let refused = r#"{"content":[{"type":"text","text":"notebook full"}],"isError":true}"#;
    let error = r#"{"code":-32000,"message":"over quota"}"#;
    for (name, arguments, reason) in [
        ("notes__add", steps([Step::RawResult(refused.into())]), "notebook full"),
        ("notes__add", steps([Step::RawError(error.into())]), "over quota"),
        ("notes__fnd", json!({}), "notes__find"),
    ] {
        let output = sandbox.run(&["call", name, &arguments.to_string()]).expect_code(1);
        assert_mentions(&(output.stdout + &output.stderr), &[reason]);
    }
}

#[test]
fn status_reports_each_server_and_retries_only_failures() {
    let (mut sandbox, notes) = Sandbox::with_notes(notebook());
    let quitter = sandbox.add("quitter", dying("licence expired"));
    let resting = sandbox.add("resting", forecaster());
    sandbox.define("resting", "disabled", json!(true));

    let report = sandbox.run(&["status", "--json"]).expect_code(1).json();
    let [ready, failed, disabled] =
        ["notes", "quitter", "resting"].map(|name| named(&report["servers"], name));
    let age = ready["listAgeSeconds"].as_u64().unwrap();
    let expected = json!({"name": "notes", "state": "ready", "tools": 2, "listAgeSeconds": age, "error": null});
    assert_eq!(ready, &expected);
    assert_eq!((&failed["state"], &failed["listAgeSeconds"]), (&json!("failed"), &Value::Null));
    assert_mentions(failed["error"].as_str().unwrap(), &["licence expired"]);
    assert_eq!(disabled["state"], "disabled");

    let table = sandbox.run(&["status"]).expect_code(1).stdout;
    assert_mentions(&table, &["notes", "ready", "quitter", "licence expired", "disabled"]);
    quitter.rescript(forecaster());
    sandbox.run(&["status"]).expect_code(0);
    assert_eq!((notes.starts(), resting.starts()), (1, 0));
}

#[test]
fn status_shows_a_failure_that_another_process_met() {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    sandbox.warm_cache();
    notes.rescript(dying("disk full"));
    sandbox.run(&["call", "notes__add"]).expect_code(1);
    assert_mentions(&sandbox.run(&["status"]).expect_code(1).stdout, &["disk full"]);
}

#[test]
fn catalog_prints_a_file_that_can_be_read_back() {
    let script = Script { instructions: Some("Keeps a notebook".into()), ..notebook() };
    let (sandbox, _) = Sandbox::with_notes(script.clone());
    let catalog = sandbox.run(&["catalog"]).expect_code(0).json();
    let server =
        json!({"name": "notes", "instructions": script.instructions, "tools": script.tools});
    assert_eq!(catalog, json!({"servers": [server]}));

    let elsewhere = Sandbox::new();
    let path = elsewhere.write("catalog.json", &catalog);
    assert_eq!(elsewhere.run(&["catalog", "--catalog", &path]).expect_code(0).json(), catalog);
}

#[test]
fn other_shapes_of_catalog_are_read_too() {
    let sandbox = Sandbox::new();
    let schema = json!({"type": "object", "properties": {"postcode": {"type": "string"}}});
    let function = json!({"name": "forecast", "description": "Weather", "parameters": schema});
    for catalog in [
        json!({"tools": [{"name": "forecast", "inputSchema": schema}]}),
        json!([{"name": "forecast", "input_schema": schema}]),
        json!([{"type": "function", "function": function}]),
        json!([function.clone().with("type", json!("function"))]),
    ] {
        let path = sandbox.write("catalog.json", &catalog);
        let output = sandbox.run(&["search", "--json", "--catalog", &path, "postcode"]);
        assert_eq!(
            column(&output.expect_code(0).json()["hits"], "tool"),
            ["forecast"],
            "{catalog}"
        );
    }
}

#[test]
fn a_broken_catalog_is_named() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("torn.json", r#"{"servers": ["#);
    let output = sandbox.run(&["search", "--catalog", &path, "note"]).expect_code(1);
    assert_mentions(&output.stderr, &["torn.json"]);
}

#[test]
fn logs_are_quiet_unless_asked_for() {
    let on_start = vec![Step::Stderr("sharpening pencils".into())];
    let (mut sandbox, _) = Sandbox::with_notes(Script { on_start, ..notebook() });
    assert_eq!(sandbox.run(&["call", "notes__add"]).expect_code(0).stderr, "");
    sandbox.env("TOOLSCOUT_LOG", "debug");
    let output = sandbox.run(&["call", "notes__add"]).expect_code(0);
    assert_mentions(&output.stderr, &["notes", "sharpening pencils"]);
    assert_eq!(output.json()["tool"], "add");
}
