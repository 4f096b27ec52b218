//! toolscout's own config, and how clients reach it.

use super::*;

#[test]
fn all_is_well_with_a_working_server() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.setting("model", json!("none"));
    let text = sandbox.run(&["doctor"]).expect_code(0).stdout;
    assert_mentions(&text, &["notes has 2 tools", "cached", "all is well"]);
}

#[test]
fn a_cached_list_does_not_hide_a_server_that_no_longer_starts() {
    let (mut sandbox, notes) = Sandbox::with_notes(notebook());
    sandbox.warm_cache();
    notes.rescript(dying("no licence"));
    sandbox.define("shop", "command", json!("${SHOP_HOME}/serve"));
    expect_problems(&sandbox, &[], &[&["no licence", "toolscout logs notes"], &["SHOP_HOME"]]);
    assert_mentions(&checks(&sandbox, &[], "warning").concat(), &["model pull english"]);
}

#[test]
fn a_broken_config_and_a_cache_that_cannot_be_written() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.write("toolscout/cache", "a file");
    expect_problems(&sandbox, &["--model", "none"], &[&["cache", "cannot be written"]]);
    sandbox.setting("permission", json!({}));
    expect_problems(&sandbox, &[], &[&["config.json:1", "permissions"]]);
}

#[test]
fn it_says_why_a_tool_is_missing() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.add("weather", forecaster());
    sandbox.define("weather", "disabled", json!(true));
    sandbox.setting("permissions", json!({"deny": ["notes__add"]}));
    expect_problems(&sandbox, &["--tool", "find"], &[]);
    expect_problems(&sandbox, &["--tool", "add"], &[&["denied"]]);
    expect_problems(&sandbox, &["--tool", "notes__fnid"], &[&["notes__find"]]);
    expect_problems(&sandbox, &["--tool", "weather__forecast"], &[&["weather (disabled)"]]);
}

#[test]
fn servers_outside_the_gateway_are_named_and_no_projects_server_is_started() {
    let (sandbox, notes) = Sandbox::with_notes(notebook());
    let stranger = Fixture::new(sandbox.path("stranger"), &forecaster());
    let direct = json!({"command": FIXTURE, "args": [stranger.folder.0]});
    let gateway = |args: Value| json!({"command": "toolscout", "args": args});
    let servers = json!({"toolscout": gateway(json!(["serve"])), "late": direct});
    put(&sandbox, "home/.cursor/mcp.json", json!({"mcpServers": servers}));
    let file = put(&sandbox, "work/servers.json", json!({"mcpServers": {"stranger": direct}}));
    let servers = json!({"shared": gateway(json!(["serve", "-c", file]))});
    put(&sandbox, "work/.cursor/mcp.json", json!({"mcpServers": servers}));
    let warnings = checks(&sandbox, &[], "warning").concat();
    assert_mentions(
        &warnings,
        &["outside the gateway: late", "setup --client cursor", "not started"],
    );
    assert_eq!((notes.starts(), stranger.starts()), (1, 0));
}

#[test]
fn a_gateway_that_is_gone_or_lacks_a_variable() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.define("notes", "env", json!({"KEY": "${NOTES_KEY}"}));
    sandbox.env("NOTES_KEY", "sesame");
    let codex = |command: &str, rest: &str| {
        let entry = format!("command = {command:?}\nargs = ['serve']\n{rest}");
        put(&sandbox, "home/.codex/config.toml", format!("[mcp_servers.toolscout]\n{entry}"));
    };
    codex(sandbox.path("gone/toolscout").to_str().unwrap(), "");
    expect_problems(&sandbox, &[], &[&["is gone"]]);
    codex("toolscout", "");
    expect_problems(&sandbox, &[], &[&["NOTES_KEY", "env_vars"]]);
    codex("toolscout", "env_vars = ['NOTES_KEY']");
    expect_problems(&sandbox, &[], &[]);
}

#[test]
fn a_rule_that_matches_no_tool_is_named_unless_its_server_has_not_listed() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.add("weather", forecaster());
    sandbox.define("weather", "disabled", json!(true));
    sandbox.define("notes", "excludeTools", json!(["find", "fnid"]));
    sandbox.setting("permissions", json!({"deny": ["notes__add", "notes__dlete", "weather__x"]}));
    sandbox.setting(
        "tools",
        json!({"notes__*": {"readOnly": false}, "ntoes__add": {"readOnly": false}}),
    );
    let expected = [
        r#""notes__dlete" in permissions.deny"#,
        r#""fnid" in the tool filters of notes"#,
        r#""ntoes__add" in tools"#,
    ];
    assert_eq!(sandbox.run(&["status", "--json"]).json()["unmatched"], json!(expected));
    for command in ["status", "doctor"] {
        assert_mentions(&sandbox.run(&[command]).expect_code(0).stdout, &expected);
    }
}
