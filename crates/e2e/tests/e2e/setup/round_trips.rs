//! There and back again.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::user::*;
use crate::harness::*;

/// As an editor on Windows would save it.
const JSON: &str = "\u{feff}// top\r\n{\r\n\t\"theme\": 1.50,\r\n\t\"KEY\": {\r\n\t\t// above\r\n\
    \t\t\"notes\": {NOTES, /* inside */ \"ENV\": {\"A\": \"VARIABLE\", \"B\": \"a-key-in-the-clear\"}}, // beside\r\n\
    \t\t\"weather\": {WEATHER},\r\n\t},\r\n}";

const TOML: &str = r#"# top
model = "other"

# above
[mcp_servers.notes]
NOTES # inside
env_vars = ["TOKEN"]
tool_timeout_sec = 900
[mcp_servers.notes.env]
B = "a-key-in-the-clear"

[tui] # beside
theme = "dark"

[mcp_servers.weather]
WEATHER
"#;

fn round_trip(client: &str, file: &str, key: &str, variable: &str) -> Value {
    let user = User::new();
    let env = if client == "opencode" { "environment" } else { "env" };
    let json = JSON.replace("KEY", key).replace("ENV", env).replace("VARIABLE", variable);
    user.write(file, if client == "codex" { TOML } else { &json });
    let before = user.files();

    let report = user.setup(&[]);
    assert_eq!(column(&report["places"], "client"), [client]);
    assert_eq!(report["places"][0]["tokens"]["tools"], 3);
    assert_eq!(user.open(file).keys(&[key]), ["toolscout"]);
    assert_mentions(user.open(file).text(), &["top", "above", "beside", "theme"]);
    let entry = user.open(file).get(&[key, "toolscout"]).clone();
    assert_omits(&format!("{report} {:?}", user.files()), &[SECRET, "from-the-shell"]);
    for file in user.sandbox.files_under("toolscout") {
        let is_private = file.metadata().unwrap().permissions().mode() & 0o077 == 0;
        assert!(is_private || !String::from_utf8_lossy(&fs::read(&file).unwrap()).contains(SECRET));
    }
    assert_eq!(user.connect(&entry).search("weather forecast").hits()[0], "weather__forecast");
    assert_eq!(user.weather.starts(), 1, "the cache is warm");

    let after = user.files();
    assert_eq!(user.setup(&[])["places"][0]["changes"], false);
    assert_eq!(user.files(), after);
    user.setup(&["--undo"]);
    assert_eq!(user.files(), before);
    assert!(user.sandbox.files_under("toolscout/profiles").is_empty());
    assert!(user.sandbox.files_under("toolscout/state/setup").is_empty());

    // The same once more, with an edit of the user's in between.
    let original = user.open(file).root().clone();
    user.setup(&["--client", client]);
    let mut edited = user.open(file);
    edited.set(&[key, "new"], &json!({"command": "x"})).unwrap();
    edited.save().unwrap();
    user.setup(&["--undo"]);
    let mut restored = user.open(file);
    assert_mentions(restored.text(), &["top", "above", "inside", "beside"]);
    assert_eq!(restored.get(&[key, "new", "command"]), "x");
    restored.remove(&[key, "new"]).unwrap();
    assert_eq!(restored.root(), &original);
    entry
}

#[test]
fn claude_code() {
    assert_eq!(round_trip("claude-code", CLAUDE, "mcpServers", "${TOKEN}")["type"], "stdio");
}

#[test]
fn claude_desktop() {
    let file = "home/.config/Claude/claude_desktop_config.json";
    let entry = round_trip("claude-desktop", file, "mcpServers", "${NOT_EXPANDED}");
    assert!(std::path::Path::new(entry["command"].as_str().unwrap()).is_absolute());
}

#[test]
fn cursor() {
    let entry = round_trip("cursor", "home/.cursor/mcp.json", "mcpServers", "${env:TOKEN}");
    assert_eq!(entry["env"]["TOKEN"], "${env:TOKEN}");
}

#[test]
fn vs_code() {
    let entry = round_trip("vscode", "home/.config/Code/User/mcp.json", "servers", "${env:TOKEN}");
    assert_eq!(entry["env"]["TOKEN"], "${env:TOKEN}");
}

#[test]
fn codex() {
    let entry = round_trip("codex", CODEX, "mcp_servers", "");
    assert!(entry["env_vars"].as_array().unwrap().contains(&json!("TOKEN")));
    assert_eq!(entry["tool_timeout_sec"], 930);
}

#[test]
fn gemini() {
    let entry = round_trip("gemini", GEMINI, "mcpServers", "$TOKEN");
    assert_eq!([&entry["env"]["TOKEN"], &entry["trust"]], [&json!("${TOKEN}"), &json!(false)]);
}

#[test]
fn opencode() {
    assert_eq!(round_trip("opencode", OPENCODE, "mcp", "{env:TOKEN}")["timeout"], 90_000);
}

#[test]
fn half_an_emoji_is_read_and_kept() {
    let history = r#""history": ["cut \ud83d", "\uDE00\ud83d\ude00\ud83d\n", "C:\\ud83d"]"#;
    let user = User::new();
    user.write(CLAUDE, &format!(r#"{{{history}, "mcpServers": {{"notes": {{NOTES}}}}}}"#));
    let before = user.files();
    assert_eq!(user.stays(&[]).len(), 0);
    assert_mentions(user.open(CLAUDE).text(), &[history, "toolscout"]);
    assert_eq!(
        user.open(CLAUDE).get(&["history"]),
        &json!(["cut \u{fffd}", "\u{fffd}😀\u{fffd}\n", r"C:\ud83d"])
    );
    user.setup(&["--undo"]);
    assert_eq!(user.files(), before);
}

#[test]
fn nothing_is_written_or_started_without_a_yes() {
    let user = User::of_claude_code();
    let before = user.files();
    let plan = user.sandbox.run(&["setup", "--dry-run"]).expect_code(0).stdout;
    assert_mentions(
        &plan,
        &["Claude Code", "notes", "moves", "serve --config", "permissions.allow"],
    );
    assert_mentions(&user.sandbox.run(&["setup"]).expect_code(1).stderr, &["--yes"]);
    assert!(!user.sandbox.run_in_terminal(&["setup"], "n\n").0);
    assert_eq!((user.files(), user.notes.starts()), (before, 0));
    assert_eq!(user.sandbox.files_under("toolscout"), [user.sandbox.path(CONFIG)]);

    user.notes.rescript(serving(reports(100)));
    user.write(CLAUDE_SETTINGS, r#"{"env": {"ENABLE_TOOL_SEARCH": "false"}}"#);
    let (has_succeeded, shown) = user.sandbox.run_in_terminal(&["setup"], "y\n");
    assert!(has_succeeded, "{shown}");
    assert_mentions(&shown, &["Moved 2 servers", "% less", "Restart Claude Code"]);
}

#[test]
fn a_move_that_costs_tokens_needs_a_second_yes() {
    let user = User::of_claude_code();
    let before = user.files();
    let shown = user.sandbox.run_in_terminal(&["setup"], "y\nn\n").1;
    assert_mentions(&shown, &["names only", "costs tokens", "anyway?", "No server was moved"]);
    assert_eq!(user.files(), before);
    assert_mentions(&user.sandbox.run_in_terminal(&["setup"], "y\ny\n").1, &["Moved 2 servers"]);
}

#[test]
fn before_is_what_the_client_really_sends() {
    let before = |settings: &str| {
        let user = User::of_claude_code();
        user.notes.rescript(serving(reports(100)));
        user.write(CLAUDE_SETTINGS, settings);
        let tokens = &user.setup(&[])["places"][0]["tokens"];
        assert!(tokens["after"].as_u64().unwrap() <= 1000);
        tokens["before"].as_u64().unwrap()
    };
    assert!(before("{}") < 1000);
    assert!(before(r#"{"env": {"ENABLE_TOOL_SEARCH": "false"}}"#) > 4000);
}

#[test]
fn a_second_run_adds_new_servers_and_keeps_edits_of_the_gateway() {
    let user = User::new();
    user.write(CODEX, "[mcp_servers.notes]\nNOTES\n");
    user.setup(&[]);
    let text =
        user.open(CODEX).text().replace("startup_timeout_sec = 30", "startup_timeout_sec = 99");
    user.write(CODEX, &format!("{text}\n[mcp_servers.weather]\nWEATHER\nenv_vars = ['LATE']\n"));
    assert_eq!(user.setup(&[])["places"][0]["tokens"]["tools"], 3);
    let entry = user.open(CODEX).get(&["mcp_servers", "toolscout"]).clone();
    assert_eq!(entry["startup_timeout_sec"], 99);
    assert!(entry["env_vars"].as_array().unwrap().contains(&json!("LATE")));
    user.setup(&["--undo"]);
    assert_eq!(user.open(CODEX).keys(&["mcp_servers"]), ["notes", "weather"]);
}

#[test]
fn undo_brings_back_edits_of_the_profile_but_no_new_key_to_a_shared_file() {
    let user = User::of_claude_code();
    fs::set_permissions(user.sandbox.path(CLAUDE), PermissionsExt::from_mode(0o644)).unwrap();
    user.setup(&[]);
    let mut profile = user.open("toolscout/profiles/claude-code.json");
    profile.set(&["mcpServers", "notes", "timeout"], &json!(5000)).unwrap();
    profile.set(&["mcpServers", "weather", "env", "KEY"], &json!(SECRET)).unwrap();
    profile.save().unwrap();
    user.sandbox
        .run(&[
            "add",
            "--client",
            "claude-code",
            "by-path",
            &format!("http://127.0.0.1:9/s/{SECRET}/mcp"),
        ])
        .expect_code(0);
    user.sandbox
        .run(&["add", "--client", "claude-code", "by-word", "--", "server", SECRET])
        .expect_code(0);
    let reasons = user.stays(&["--undo"]);
    assert_eq!(Vec::from_iter(reasons.keys()), ["by-path", "by-word", "weather"]);
    assert_mentions(&reasons["weather"], &["as it was before setup"]);
    assert_mentions(&reasons["by-path"], &["in the profile", "key"]);
    assert_eq!(user.open(CLAUDE).keys(&["mcpServers"]), ["notes", "weather"]);
    assert_eq!(user.open(CLAUDE).get(&["mcpServers", "notes", "timeout"]), 5000);
    assert_omits(user.open(CLAUDE).text(), &[SECRET]);
    assert!(profile.path().exists());
}

#[test]
fn undo_needs_only_the_profile_or_the_state_folder() {
    for lost in ["toolscout/profiles", "toolscout/state/setup/claude-code", "toolscout/state"] {
        let user = User::of_claude_code();
        let before = user.open(CLAUDE).root().clone();
        user.setup(&[]);
        fs::remove_dir_all(user.sandbox.path(lost)).unwrap();
        user.setup(&["--undo"]);
        assert_eq!(user.open(CLAUDE).root(), &before);
    }
}

#[test]
fn a_record_of_format_1_is_read_and_a_newer_one_refused() {
    let user = User::new();
    let record = r#"{"version": 1, "grants": [], "backups": [], "moves": [{
        "place": {"scope": "project", "file": "WORK/.mcp.json", "keys": ["mcpServers"]},
        "gateway": "g", "profile": "WORK/p.json", "profileDigest": null, "servers": ["notes"]}]}"#;
    user.write("work/p.json", r#"{"mcpServers": {"notes": {NOTES}}}"#);
    user.write("work/.mcp.json", r#"{"mcpServers": {"g": {"command": "toolscout", "args": ["serve", "-c", "WORK/p.json"]}}}"#);
    user.write("toolscout/state/setup/claude-code.json", &record.replace(": 1,", ": 2,"));
    assert_mentions(
        &user.sandbox.run(&["setup", "--undo", "-y"]).expect_code(1).stderr,
        &["newer"],
    );
    user.write("toolscout/state/setup/claude-code.json", record);
    user.setup(&["--undo"]);
    assert_eq!(user.open("work/.mcp.json").keys(&["mcpServers"]), ["notes"]);
}

#[test]
fn a_binary_in_a_package_cache_or_of_another_name_is_copied_to_a_lasting_place() {
    set_up_with("home/.cache/uv/toolscout");
    set_up_with("home/Downloads/toolscout-linux");
}

fn set_up_with(copy: &str) {
    let user = User::of_claude_code();
    let plain = user.sandbox.command(&[]);
    let cached = user.sandbox.path(copy);
    fs::create_dir_all(cached.parent().unwrap()).unwrap();
    // Another process does the writing, so that no fork of ours holds the file open when it is run.
    assert!(
        std::process::Command::new("cp")
            .arg(plain.get_program())
            .arg(&cached)
            .status()
            .unwrap()
            .success()
    );
    let mut setup = std::process::Command::new(&cached);
    setup.env_clear().envs(plain.get_envs().map(|(name, value)| (name, value.unwrap())));
    assert!(
        setup
            .current_dir(user.sandbox.path("work"))
            .args(["setup", "-y"])
            .output()
            .unwrap()
            .status
            .success()
    );
    fs::remove_file(cached).unwrap();
    let binary = user.open(CLAUDE).get(&["mcpServers", "toolscout", "command"]).clone();
    assert!(
        std::process::Command::new(binary.as_str().unwrap())
            .env_clear()
            .arg("--version")
            .output()
            .unwrap()
            .status
            .success()
    );
}

#[test]
fn a_variable_from_claude_codes_settings_counts_as_set() {
    let user = User::new();
    user.write(CLAUDE, r#"{"mcpServers": {"notes": {NOTES, "env": {"A": "${FROM_SETTINGS}"}}}}"#);
    assert_mentions(&user.stays(&[])["notes"], &["FROM_SETTINGS"]);
    user.write(CLAUDE_SETTINGS, r#"{"env": {"FROM_SETTINGS": "x"}}"#);
    assert_eq!(user.stays(&[]).len(), 0);
}

#[test]
fn a_variable_that_a_server_will_no_longer_inherit_is_named() {
    let user = User::of_claude_code();
    let notes = || user.setup(&["--dry-run"])["places"][0]["notes"].clone();
    assert_eq!(notes(), json!([]));
    let servers =
        r#"{"mcpServers": {"notes": {NOTES, "env": {"A": "${TOKEN}"}}, "weather": {WEATHER}}}"#;
    user.write(CLAUDE, servers);
    assert_mentions(&notes().to_string(), &["variables: TOKEN."]);
}
