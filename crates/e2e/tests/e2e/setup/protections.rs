//! Rules go with their servers, or the servers stay.

use super::user::*;
use crate::harness::*;

#[test]
fn claude_codes_rules_hold_behind_the_gateway() {
    let user = User::of_claude_code();
    let rules = r#"{"permissions": {"deny": ["Bash(rm *)", "mcp__*__add"], "allow": ["mcp__notes", "mcp__*"]}}"#;
    user.write(CLAUDE_SETTINGS, rules);
    user.setup(&[]);
    let mut client = user.connect(user.open(CLAUDE).get(&["mcpServers", "toolscout"]));
    client.call("notes__add", json!({})).failure();
    assert_mentions(&client.call("weather__forecast", json!({})).failure(), &["ask the user"]);
    user.notes.assert_never_called();
    user.weather.assert_never_called();
    client.echo("notes__find");

    user.write(CLAUDE_SETTINGS, r#"{"permissions": {"deny": ["mcp__notes__find"]}}"#);
    user.setup(&[]);
    client.call("notes__find", json!({})).failure();
}

#[test]
fn codex_is_asked_about_what_it_asked_about_before() {
    let user = User::new();
    let servers = "[mcp_servers.notes]\nNOTES\n[mcp_servers.weather]\nWEATHER\n\
                   default_tools_approval_mode = 'approve'\ndisabled_tools = ['forecast']\n";
    user.write(CODEX, servers);
    user.setup(&[]);
    let mut client = user.connect(user.open(CODEX).get(&["mcp_servers", "toolscout"]));
    assert_mentions(&client.call("notes__add", json!({})).failure(), &["ask the user"]);
    client.call("weather__forecast", json!({})).failure();
    user.weather.assert_never_called();
    client.echo("notes__find");
}

#[test]
fn the_filters_of_clients_that_cannot_ask_are_carried_over() {
    let gemini = r#"{"mcp": {"allowed": ["notes"]}, "mcpServers": {"notes": {NOTES, "excludeTools": ["add"]}, "weather": {WEATHER}}}"#;
    let opencode = r#"{"tools": {"notes_a*": false}, "permission": {"weather_*": "ask"}, "mcp": {"notes": {NOTES}, "weather": {WEATHER}}}"#;
    for (file, key, text) in [(GEMINI, "mcpServers", gemini), (OPENCODE, "mcp", opencode)] {
        let user = User::new();
        user.write(file, text);
        assert_eq!(Vec::from_iter(user.stays(&[]).keys()), ["weather"]);
        let mut client = user.connect(user.open(file).get(&[key, "toolscout"]));
        client.call("notes__add", json!({})).failure();
        user.notes.assert_never_called();
        client.echo("notes__find");
        if file == GEMINI {
            assert_eq!(user.open(file).get(&["mcp", "allowed"]), &json!(["notes", "toolscout"]));
        }
    }
}

#[test]
fn a_server_that_a_protection_names_stays_and_the_other_moves() {
    let hook = |matcher: &str, command: &str| {
        json!({"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": [{"command": command}]}]}})
            .to_string()
    };
    let managed = "system/etc/claude-code/managed-settings.json";
    for (file, text, reason) in [
        (CLAUDE_SETTINGS, &*hook("mcp__notes__.*", "x"), "hook"),
        (CLAUDE_SETTINGS, &hook("mcp__(notes|other)__add", "x"), "hook"),
        (CLAUDE_SETTINGS, &hook("mcp__.*__add", "x"), "hook"),
        (CLAUDE_SETTINGS, &hook("*", "sh \"$HOME\"/guard.sh"), "guard.sh"),
        (
            CLAUDE_SETTINGS,
            r#"{"permissions": {"deny": ["mcp__notes__add(title:x)"]}}"#,
            "cannot take over",
        ),
        (CLAUDE_SETTINGS, r#"{"permissions": {"deny": ["mcp__notes__add"#, "damaged"),
        (
            "home/.claude/agents/a.md",
            "---\nname: weather\ntools: Read, mcp__notes__find\n---\n",
            "a.md",
        ),
        ("work/.claude/agents/a.md", "---\r\nmcpServers:\r\n  - notes\r\n---\r\n", "a.md"),
        (
            "work/.claude/settings.json",
            r#"{"permissions": {"deny": ["mcp__notes__add"]}}"#,
            "project rule",
        ),
        ("work/.mcp.json", r#"{"mcpServers": {"notes": {NOTES}}}"#, "also defined"),
        (managed, r#"{"permissions": {"ask": ["mcp__notes"]}}"#, "managed rule"),
        (managed, r#"{"deniedMcpServers": [{"serverName": "notes"}]}"#, "deniedMcpServers"),
    ] {
        let user = User::of_claude_code();
        user.write("home/guard.sh", "grep -q mcp__notes__add && exit 2");
        user.write(file, text);
        let stays = user.stays(&[]);
        assert_eq!(Vec::from_iter(stays.keys()), ["notes"], "{text}");
        assert_mentions(&stays["notes"], &[reason]);
        assert_eq!(user.open(CLAUDE).keys(&["mcpServers"]), ["notes", "toolscout"]);
    }
}

#[test]
fn hooks_are_found_wherever_a_plugin_or_a_subagent_declares_them() {
    let (manifest, events) =
        ("work/.claude-plugin/plugin.json", r#"{"PreToolUse": [{"matcher": "mcp__notes__add"}]}"#);
    let front_matter = |matcher: &str, command: &str| {
        format!(
            "---\nhooks:\n  PreToolUse:\n    - matcher: {matcher}\n      hooks:\n        - command: {command}\n---\n"
        )
    };
    for (file, text) in [
        (manifest, format!(r#"{{"hooks": {events}}}"#)),
        (manifest, format!(r#"{{"hooks": [{{"hooks": {events}}}]}}"#)),
        (manifest, r#"{"hooks": "./own/hooks.json"}"#.into()),
        (manifest, r#"{"agents": ["./own/agent.md"]}"#.into()),
        ("work/skills/s/SKILL.md", front_matter("mcp__notes__add", "x")),
        ("home/.claude/agents/a.md", front_matter("'.*add'", "x")),
        ("home/.claude/agents/a.md", front_matter("\"*\"", "~/guard.sh")),
    ] {
        let user = User::of_claude_code();
        user.write(
            "home/.claude/plugins/installed_plugins.json",
            r#"{"plugins": {"p": [{"installPath": "WORK"}]}}"#,
        );
        user.write("work/own/hooks.json", &format!(r#"{{"hooks": {events}}}"#));
        user.write("work/own/agent.md", "---\ntools: mcp__notes__find\n---\n");
        // In Windows-1252.
        std::fs::write(user.sandbox.path("home/guard.sh"), b"# caf\xe9\ngrep -q mcp__notes__add")
            .unwrap();
        user.write(file, &text);
        assert_eq!(Vec::from_iter(user.stays(&[]).keys()), ["notes"], "{text}");
    }
}

#[test]
fn the_protections_of_other_clients_are_noticed_too() {
    let json = r#"{"mcpServers": {"notes": {NOTES}, "weather": {WEATHER}}}"#;
    let toml = "[mcp_servers.notes]\nNOTES\n[mcp_servers.weather]\nWEATHER\n";
    let policy = "[[rule]]\nmcpName = 'notes'\ndecision = 'deny'";
    let vs_code = ("home/.config/Code/User/mcp.json", &*json.replace("mcpServers", "servers"));
    let opencode = (OPENCODE, &*json.replace("mcpServers", "mcp"));
    for ((servers, definitions), file, text) in [
        (
            (CODEX, toml),
            "home/.codex/hooks.json",
            r#"{"hooks": {"PreToolUse": [{"matcher": "mcp__notes__add"}]}}"#,
        ),
        ((CODEX, toml), "home/.codex/agents/a.toml", "mcp_servers.notes.enabled = false"),
        ((GEMINI, json), "home/.gemini/policies/a.toml", policy),
        (
            (GEMINI, &json.replacen('{', r#"{"policyPaths": ["~/rules"],"#, 1)),
            "home/rules/a.toml",
            policy,
        ),
        ((GEMINI, json), "home/.gemini/extensions/e/policies/a.toml", policy),
        (
            (GEMINI, json),
            "home/.gemini/extensions/e/gemini-extension.json",
            r#"{"excludeTools": ["add"]}"#,
        ),
        (
            (GEMINI, json),
            "system/etc/gemini-cli/settings.json",
            r#"{"tools": {"exclude": ["add"]}}"#,
        ),
        (
            (GEMINI, json),
            "home/.gemini/mcp-server-enablement.json",
            r#"{"notes": {"enabled": false}}"#,
        ),
        (
            ("home/.cursor/mcp.json", json),
            "home/.cursor/cli-config.json",
            r#"{"permissions": {"deny": ["Mcp(notes:add)"]}}"#,
        ),
        (vs_code, "work/.github/agents/a.agent.md", "---\ntools: ['notes/*']\n---"),
        (opencode, "home/.config/opencode/agents/a.md", "---\ntools:\n  \"notes*\": false\n---"),
    ] {
        let user = User::new();
        user.write(servers, definitions);
        user.write(file, text);
        assert_eq!(Vec::from_iter(user.stays(&[]).keys()), ["notes"], "{file}");
    }
}

#[test]
fn where_only_listed_servers_may_run_nothing_is_started_or_changed() {
    for (file, text) in [
        ("system/etc/claude-code/managed-mcp.json", "{}"),
        (
            "system/etc/claude-code/managed-settings.d/a.json",
            r#"{"allowedMcpServers": [{"serverName": "notes"}]}"#,
        ),
        (CLAUDE_SETTINGS, r#"{"permissions": {"deny": ["mcp__*"]}}"#),
    ] {
        let user = User::of_claude_code();
        user.write(file, text);
        let before = user.files();
        assert_eq!(user.stays(&[]).len(), 2);
        assert_eq!((user.files(), user.notes.starts()), (before, 0));
    }
}

#[test]
fn hooks_and_agents_that_name_no_server_hold_none() {
    let user = User::of_claude_code();
    let hooks = r#"{"hooks": {"PreToolUse": [{"matcher": "Edit|add"}, {"hooks": [{"command": "echo notes"}]}]}}"#;
    user.write(CLAUDE_SETTINGS, hooks);
    user.write(
        "home/.claude/agents/a.md",
        "---\ntools: Bash(notes *)\ndisallowedTools: mcp__*\n---\nmcp__notes__add",
    );
    assert_eq!(user.stays(&[]).len(), 0);
}

#[test]
fn servers_that_are_off_or_broken_stay() {
    let user = User::new();
    user.weather.rescript(dying("no licence"));
    let servers = r#"{"mcpServers": {"notes": {NOTES}, "weather": {WEATHER}, "off": {NOTES, "disabled": true},
        "unset": {"command": "${UNSET}"}, "odd": {"command": "x", "args": "-y"},
        "open": {NOTES, "cwd": "${workspaceFolder}"}}}"#;
    user.write("home/.cursor/mcp.json", servers);
    let reasons =
        user.stays(&[]).into_values().zip(["args", "turned off", "editor", "UNSET", "no licence"]);
    assert_eq!(reasons.inspect(|(reason, fact)| assert_mentions(reason, &[fact])).count(), 5);
    assert_eq!(user.open("toolscout/profiles/cursor.json").keys(&["mcpServers"]), ["notes"]);
    assert_eq!(user.notes.starts(), 1);
}

#[test]
fn a_server_that_has_broken_since_its_list_was_cached_stays() {
    let user = User::new();
    user.write(
        CLAUDE,
        r#"{"mcpServers": {"notes": {"command": "WORK/server", "args": ["WORK/../notes"]}}}"#,
    );
    std::os::unix::fs::symlink(FIXTURE, user.sandbox.path("work/server")).unwrap();
    user.sandbox
        .run(&["cost", "--config", user.sandbox.path(CLAUDE).to_str().unwrap()])
        .expect_code(0);
    std::fs::remove_file(user.sandbox.path("work/server")).unwrap();
    assert_mentions(&user.stays(&[])["notes"], &["did not list its tools"]);
}
