//! `add`, `remove`, `enable`, `disable` and `refresh`.

use std::fs;

use crate::harness::*;

fn servers(sandbox: &Sandbox, file: &str) -> Value {
    parse(&fs::read_to_string(sandbox.path(file)).unwrap())["mcpServers"].take()
}

fn without_config() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::remove_file(sandbox.path(CONFIG)).unwrap();
    sandbox
}

/// Gives a client a gateway over a config of its own.
fn set_up(sandbox: &Sandbox, client_file: &str, profile: &str) {
    let profile = sandbox.write(profile, json!({"mcpServers": {}}));
    let gateway = json!({"command": "toolscout", "args": ["serve", "--config", profile]});
    fs::create_dir_all(sandbox.path(client_file).parent().unwrap()).unwrap();
    sandbox.write(client_file, json!({"mcpServers": {"toolscout": gateway}}));
}

#[test]
fn add_takes_the_arguments_of_claude_mcp_add() {
    let sandbox = without_config();
    for args in [
        &[
            "--env",
            "KEY=a=b",
            "--transport",
            "stdio",
            "local",
            "--",
            "npx",
            "-y",
            "--config",
            "${X}",
        ][..],
        &["--transport", "http", "api", "https://api.example/mcp", "--header", "X-Key: k:1"],
        &["-s", "user", "-t", "sse", "old", "https://old.example/sse"],
        &["crm", "https://crm.example/", "--client-id", "abc", "--callback-port", "8123"],
        &["written", r#"{"command": "uvx", "timeout": 5000}"#, "--always-load"],
    ] {
        sandbox.run(&[&["add"], args].concat()).expect_code(0);
    }
    let oauth = json!({"clientId": "abc", "callbackPort": 8123});
    let expected = json!({
        "local": {"command": "npx", "args": ["-y", "--config", "${X}"], "env": {"KEY": "a=b"}},
        "api": {"type": "http", "url": "https://api.example/mcp", "headers": {"X-Key": "k:1"}},
        "old": {"type": "sse", "url": "https://old.example/sse"},
        "crm": {"type": "http", "url": "https://crm.example/", "oauth": oauth},
        "written": {"command": "uvx", "timeout": 5000, "alwaysLoad": true},
    });
    assert_eq!(servers(&sandbox, CONFIG), expected);
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(fs::metadata(sandbox.path(CONFIG)).unwrap().permissions().mode() & 0o77, 0);
    }
}

#[test]
fn a_refused_edit_changes_nothing_and_shows_no_key() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let before = fs::read(sandbox.path(CONFIG)).unwrap();
    for (code, args) in [
        (1, &["add", "notes", "other"][..]),
        (1, &["add", "new", r#"{"args": ["sesame"]}"#]),
        (2, &["add", "new", "-e", "sesame", "npx"]),
        (2, &["add", "new", "-e", "A=1", "B=sesame", "npx"]),
        (2, &["add", "new", "-H", "Key: sesame", "npx"]),
        (2, &["add", "new", "-t", "http", "example.com"]),
        (1, &["add", "-s", "project", "new", "npx"]),
        (1, &["remove", "notes", "typo"]),
        (1, &["disable", "notes", "typo"]),
    ] {
        assert_omits(&sandbox.run(args).expect_code(code).stderr, &["sesame"]);
        assert_eq!(fs::read(sandbox.path(CONFIG)).unwrap(), before, "{args:?}");
    }
}

#[test]
fn edits_that_undo_each_other_give_the_same_bytes() {
    let sandbox = Sandbox::new();
    let json = "\u{feff}{\r\n  // mine\r\n  \"mcpServers\": {\r\n    \"a\": {\r\n      \"command\": \"x\"\r\n    }\r\n  }\r\n}\r\n";
    let toml = "# mine\n[mcp_servers.a]\ncommand = \"x\" # why\n";
    for (name, text, off) in
        [("mcp.json", json, "\"disabled\": true"), ("config.toml", toml, "enabled = false")]
    {
        let file = sandbox.write(name, text);
        let run = |args: &[&str]| sandbox.run(&[args, &["-c", &file]].concat());
        run(&["disable", "a"]).expect_code(0);
        assert_mentions(&fs::read_to_string(&file).unwrap(), &[off]);
        assert_eq!(run(&["status", "--json"]).json()["servers"][0]["state"], "disabled");
        assert_mentions(&run(&["disable", "a"]).expect_code(0).stdout, &["already"]);
        run(&["enable", "a"]).expect_code(0);
        if name == "mcp.json" {
            run(&["add", "b", "y"]).expect_code(0);
            run(&["remove", "b"]).expect_code(0);
        } else {
            assert_mentions(&run(&["add", "b", "y"]).expect_code(1).stderr, &["format"]);
        }
        assert_eq!(fs::read_to_string(&file).unwrap(), text);
    }
}

#[test]
fn a_variable_that_would_stay_unexpanded_is_refused() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("claude_desktop_config.json", json!({"mcpServers": {}}));
    let add = |value| sandbox.run(&["add", "-c", &file, "a", "x", "-e", value]);
    assert_mentions(&add("KEY=${KEY}").expect_code(1).stderr, &["expand"]);
    add("KEY=plain").expect_code(0);
}

#[test]
fn enable_says_so_when_another_setting_keeps_a_server_off() {
    let sandbox = Sandbox::new();
    let gemini = json!({"mcp": {"excluded": ["a"]}, "mcpServers": {"a": {"command": "x"}}});
    let file = sandbox.write("settings.json", gemini);
    assert_mentions(
        &sandbox.run(&["enable", "-c", &file, "a"]).expect_code(1).stderr,
        &["outside"],
    );
}

#[test]
fn an_added_server_can_be_called_and_a_removed_one_keeps_its_rules() {
    let mut sandbox = Sandbox::new();
    sandbox.setting("permissions", json!({"deny": ["notes__add"]}));
    let notes = Fixture::new(sandbox.path("notes"), &notebook());
    let add = ["add", "notes", FIXTURE, notes.folder.0.to_str().unwrap()];
    sandbox.run(&add).expect_code(0);
    assert_eq!(notes.starts(), 0);
    sandbox.run(&["call", "notes__find"]).expect_code(0);
    sandbox.run(&["remove", "notes"]).expect_code(0);
    sandbox.run(&["call", "notes__find"]).expect_code(1);
    sandbox.run(&add).expect_code(0);
    assert_mentions(&sandbox.run(&["call", "notes__add"]).expect_code(1).stderr, &["denied"]);
}

#[test]
fn commands_find_the_config_of_a_clients_gateway() {
    let sandbox = without_config();
    set_up(&sandbox, "home/.claude.json", "claude.json");
    sandbox.run(&["add", "a", "x"]).expect_code(0);
    assert_eq!(sandbox.run(&["status", "--json"]).json()["servers"][0]["name"], "a");
    assert_mentions(&sandbox.run(&["serve"]).expect_code(1).stderr, &["no config"]);

    set_up(&sandbox, "home/.cursor/mcp.json", "cursor.json");
    let unclear = sandbox.run(&["add", "b", "y"]).expect_code(1).stderr;
    assert_mentions(&unclear, &["--client claude-code", "--client cursor"]);
    sandbox.run(&["add", "--client", "cursor", "b", "y"]).expect_code(0);
    assert_eq!(servers(&sandbox, "claude.json"), json!({"a": {"command": "x"}}));
    assert_eq!(servers(&sandbox, "cursor.json"), json!({"b": {"command": "y"}}));
    assert_mentions(&sandbox.run(&["cost", "--client", "codex"]).expect_code(1).stderr, &["setup"]);
}

#[test]
fn a_projects_gateway_is_never_implied() {
    let sandbox = without_config();
    set_up(&sandbox, "work/.mcp.json", "work/servers.json");
    assert_mentions(&sandbox.run(&["status"]).expect_code(1).stderr, &["no config"]);
}

#[test]
fn refresh_lists_the_named_servers_anew() {
    let (mut sandbox, notes) = Sandbox::with_notes(notebook());
    let weather = sandbox.add("weather", forecaster());
    sandbox.warm_cache();
    notes.rescript(serving(reports(3)));
    let report = sandbox.run(&["refresh", "notes", "--json"]).expect_code(0).json();
    assert_eq!(report["servers"].as_array().unwrap().len(), 1);
    assert_eq!(sandbox.run(&["status", "--json"]).json()["servers"][0]["tools"], 3);
    assert_eq!((notes.starts(), weather.starts()), (2, 1));
    weather.rescript(dying("no licence"));
    assert_mentions(&sandbox.run(&["refresh"]).expect_code(1).stdout, &["failed", "no licence"]);
}
