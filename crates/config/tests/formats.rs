//! Each client's file, read as that client reads it.
#![cfg(test)]

use std::fs;
use std::path::Path;
use std::time::Duration;

use toolscout_config::Permission::{Allow, Ask, Deny};
use toolscout_config::{Config, Environment, Launch, Permission, Remote, ToolName, Transport};

fn read(path: impl AsRef<Path>, text: &str) -> Config {
    let environment = Environment::from_iter([("TOKEN", "s3cret-token"), ("HOME", "/home/me")]);
    Config::parse(&[(path.as_ref().into(), text.into())], &environment).unwrap()
}

fn launch(config: &Config, at: usize) -> &Launch {
    match &config.servers[at].transport {
        Ok(Transport::Stdio(launch)) => launch,
        other => panic!("{other:?}"),
    }
}

fn remote(config: &Config, at: usize) -> &Remote {
    match &config.servers[at].transport {
        Ok(Transport::Remote(remote)) => remote,
        other => panic!("{other:?}"),
    }
}

fn problem(config: &Config, at: usize) -> &str {
    config.servers[at].transport.as_ref().unwrap_err()
}

fn disabled(config: &Config) -> Vec<bool> {
    config.servers.iter().map(|server| server.disabled).collect()
}

fn permissions<const N: usize>(config: &Config, tools: [&str; N]) -> [Permission; N] {
    tools.map(|tool| config.settings.permissions.of(ToolName { server: "a", tool, listed: "" }))
}

#[test]
fn codex() {
    let config = read(
        "any-name",
        r#"model = "gpt-5.5"
        [mcp_servers.a]
        command = 'C:\bin\a.exe'
        args = ["${TOKEN}"]
        env_vars = ["TOKEN", { name = "OTHER" }]
        enabled_tools = ["get", "put", "drop"]
        disabled_tools = ["drop"]
        startup_timeout_sec = 90
        tool_timeout_sec = 1.5
        tools.put.approval_mode = "prompt"
        [mcp_servers.b]
        url = "https://b.example/mcp"
        bearer_token_env_var = "TOKEN"
        env_http_headers = { X-Key = "TOKEN", X-None = "UNSET" }
        enabled = false"#,
    );
    assert_eq!(launch(&config, 0).args, ["${TOKEN}"]);
    assert_eq!(permissions(&config, ["get", "put", "drop", "new"]), [Allow, Ask, Deny, Deny]);
    assert_eq!(config.servers[0].call_timeout, Some(Duration::from_millis(1500)));
    assert_eq!(config.startup.start_timeout, Duration::from_secs(90));
    assert_eq!(Vec::from_iter(&config.servers[0].reads), ["OTHER", "TOKEN"]);
    let headers = Vec::from_iter(remote(&config, 1).headers.values());
    assert_eq!(headers, ["Bearer s3cret-token", "s3cret-token"]);
    assert_eq!(disabled(&config), [false, true]);
}

#[test]
fn vs_code() {
    let project = tempfile::tempdir().unwrap();
    let secrets = "# mine\r\nexport A=pa$s # note\r\nB=\"two\r\nlines\"\r\nC=from-file\r\n";
    fs::write(project.path().join(".env"), secrets).unwrap();
    let config = read(
        project.path().join(".vscode/mcp.json"),
        r#"{"inputs": [], "servers": {
        "a": {"command": "x", "args": ["${workspaceFolder}", "${env:TOKEN}", "${i}", "${userHome}"],
              "envFile": ".env", "env": {"C": 3, "D": null}},
        "b": {"type": "http", "url": "https://b.example", "headers": {"K": "${input:api-key}"}},
        "c": {"command": "x", "sandboxEnabled": true}}}"#,
    );
    let a = launch(&config, 0);
    assert_eq!(a.args, [project.path().to_str().unwrap(), "s3cret-token", "${i}", "/home/me"]);
    assert_eq!(Vec::from_iter(a.env.values()), ["pa$s", "two\nlines", "3"]);
    assert_eq!(a.cwd.as_deref(), Some(project.path()));
    assert!(problem(&config, 1).contains("TOOLSCOUT_INPUT_API_KEY"));
    assert!(problem(&config, 2).contains("sandboxEnabled"));

    let settings = r#"{"x": 1, "x": 2, "mcp": {"servers": {"a": {"command": "y"}}}}"#;
    assert_eq!(launch(&read("settings.json", settings), 0).command, "y");
}

#[test]
fn gemini() {
    let config = read(
        "x.json",
        r#"{"mcp": {"excluded": ["b"]}, "tools": {"exclude": ["put"]}, "mcpServers": {
        "a": {"command": "x", "args": ["$TOKEN/${TOKEN}", "pa$s"], "includeTools": ["get(x)", "drop", "put"],
              "excludeTools": [" Drop"]},
        "b": {"httpUrl": "https://new.example", "url": "https://old.example"},
        "c": {"command": "x", "env": {"KEY": "$UNSET"}}}}"#,
    );
    assert_eq!(launch(&config, 0).args, ["s3cret-token/s3cret-token", "pa$s"]);
    assert_eq!(permissions(&config, ["get", "drop", "put", "new"]), [Allow, Deny, Deny, Deny]);
    assert_eq!(remote(&config, 1).url, "https://new.example");
    assert_eq!(disabled(&config), [false, true, false]);
    assert!(problem(&config, 2).contains("UNSET"));
}

#[test]
fn opencode() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("key"), "file-secret\n").unwrap();
    let config = read(
        folder.path().join("opencode.jsonc"),
        r#"{"tools": {"a_*": false, "a_get": true}, "permission": {"a_put": "ask", "bash": {"rm *": "deny"}},
        "mcp": {"a": {"type": "local", "command": ["x", "{env:TOKEN}"], "environment": {"K": "{file:key}"}},
                "servers": {"type": "remote", "url": "https://b.example", "oauth": {"scope": "r w"}},
                "c": {"enabled": false}}}"#,
    );
    let a = launch(&config, 0);
    assert_eq!([&a.command, &a.args[0], &a.env["K"]], ["x", "s3cret-token", "file-secret"]);
    assert_eq!(permissions(&config, ["get", "put", "new"]), [Allow, Ask, Deny]);
    assert_eq!(remote(&config, 1).oauth.scopes, ["r", "w"]);
    assert_eq!(disabled(&config), [false, false, true]);
}

#[test]
fn zed() {
    let config = read(
        "settings.json",
        r#"{"agent": {"profiles": {"write": {"context_servers": {"a": {"tools": {"drop": false}}}}}},
        "context_servers": {"a": {"command": {"path": "x", "args": ["y"]}}, "b": {"settings": {}}}}"#,
    );
    assert_eq!([&launch(&config, 0).command, &launch(&config, 0).args[0]], ["x", "y"]);
    assert_eq!(permissions(&config, ["get", "drop"]), [Allow, Deny]);
    assert!(problem(&config, 1).contains("command"));
}

#[test]
fn cline_windsurf_and_cursor() {
    let cline = r#"{"mcpServers": {"a": {"timeout": 60,
        "transport": {"type": "streamableHttp", "url": "https://a.example"}}}}"#;
    let cline = read("x.json", cline);
    assert_eq!(remote(&cline, 0).url, "https://a.example");
    assert_eq!(cline.servers[0].call_timeout, Some(Duration::from_secs(60)));

    let others = read(
        "x.json",
        r#"{"mcpServers": {"a": {"serverUrl": "https://a.example/${env:TOKEN}", "disabledTools": ["drop"]},
                           "b": {"url": "https://b.example", "auth": {"CLIENT_ID": "me"}}}}"#,
    );
    assert_eq!(remote(&others, 0).url, "https://a.example/s3cret-token");
    assert_eq!(permissions(&others, ["get", "drop"]), [Allow, Deny]);
    assert_eq!(remote(&others, 1).oauth.client_id.as_deref(), Some("me"));
}

#[test]
fn a_reference_that_the_server_expands_for_itself_stays() {
    let text = r#"{"mcpServers": {"a": {"command": "x", "args": ["${AUTH}", "${TOKEN}"], "env": {"AUTH": "k"}}}}"#;
    assert_eq!(launch(&read("x.json", text), 0).args, ["${AUTH}", "s3cret-token"]);
    assert_eq!(launch(&read("claude_desktop_config.json", text), 0).args, ["${AUTH}", "${TOKEN}"]);
}

#[test]
fn claude_code_adds_the_servers_of_the_current_project_alone() {
    let here = std::env::current_dir().unwrap();
    let text = serde_json::json!({"mcpServers": {"a": {"command": "x"}}, "projects": {
        toolscout_config::project_of(&here).to_str().unwrap():
            {"mcpServers": {"b": {"command": "x"}}, "disabledMcpServers": ["a"]},
        "/elsewhere": {"mcpServers": {"c": {"command": "x"}}}}});
    assert_eq!(disabled(&read(".claude.json", &text.to_string())), [true, false]);
}

#[test]
fn a_gateway_does_not_start_itself() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("mcp.json");
    let text = serde_json::json!({"mcpServers": {
        "other": {"command": "toolscout", "args": ["serve", "--config", "other.json"]},
        "same": {"command": "/bin/toolscout", "args": ["serve", "--config", file]}}});
    fs::write(&file, text.to_string()).unwrap();
    assert_eq!(disabled(&read(&file, &text.to_string())), [false, true]);
}

#[test]
fn a_token_from_a_missing_file_is_no_token() {
    let config =
        read("x.json", r#"{"toolscout": {"http": {"tokens": {"a": "${file:no-such-file}"}}}}"#);
    assert!(config.settings.http.tokens[0].1.is_err());
}

#[test]
fn every_clients_way_to_forbid_a_tool_holds() {
    let zed = r#""context_servers": {"a": {"command": "x"}}"#;
    let plain = r#""mcpServers": {"a": {"command": "x"}}"#;
    for (servers, rest) in [
        (
            zed,
            r#""agent": {"tool_permissions": {"tools": {"mcp:a:drop": {"default": "deny"}, "mcp:b:get": {"default": "deny"}}}}"#,
        ),
        (
            zed,
            r#""agent": {"tool_permissions": {"default": "deny", "tools": {"mcp:a:get": {"default": "allow"}}}}"#,
        ),
        (
            zed,
            r#""agent": {"default_profile": "p", "profiles": {"p": {"context_servers": {"a": {"tools": {"get": true}}}}}}"#,
        ),
        (plain, r#""general": {}, "tools": {"exclude": ["mcp_a_drop", "mcp_b_*"]}"#),
        (plain, r#""general": {}, "tools": {"exclude": ["a__drop"]}"#),
        (r#""mcpServers": {"a": {"command": "x", "enabledTools": ["get"]}}"#, ""),
    ] {
        let config = read("settings.json", &format!("{{{servers}, {rest}}}"));
        assert_eq!(permissions(&config, ["get", "drop"]), [Allow, Deny], "{rest}");
    }
}

#[test]
fn older_cline_files_count_seconds_too() {
    let text = r#"{"mcpServers": {"a": {"command": "x", "alwaysAllow": [], "timeout": 3600}}}"#;
    assert_eq!(read("copy.json", text).servers[0].call_timeout.unwrap().as_secs(), 3600);
}

#[test]
fn clines_seconds_are_no_milliseconds_in_a_client_that_has_no_timeout() {
    let timeout = |file, keys: &str| {
        let text =
            format!(r#"{{"mcpServers": {{"a": {{"command": "x", {keys} "timeout": 1800}}}}}}"#);
        read(file, &text).servers[0].call_timeout
    };
    for file in ["claude_desktop_config.json", "/home/me/.cursor/mcp.json"] {
        assert_eq!(timeout(file, r#""autoApprove": [],"#), None);
        assert_eq!(timeout(file, ""), Some(Duration::from_millis(1800)));
    }
}
