//! A project's servers.

use super::user::*;
use crate::harness::*;

const PROJECT: &str = "work/.mcp.json";
const BOTH: &str = r#"{"mcpServers": {"notes": {NOTES}, "weather": {WEATHER}}}"#;

#[test]
fn only_approved_servers_are_started_and_a_repository_cannot_approve_its_own() {
    let user = User::new();
    user.write(CLAUDE, r#"{"projects": {"WORK": {"enabledMcpjsonServers": ["notes"]}}}"#);
    user.write(PROJECT, BOTH);
    let own = r#"{"enableAllProjectMcpServers": true, "permissions": {"allow": ["mcp__notes"], "deny": ["mcp__notes__add"]}}"#;
    user.write("work/.claude/settings.json", own);
    let before = user.files();
    assert_mentions(&user.stays(&[])["weather"], &["not approved"]);
    assert_eq!(user.weather.starts(), 0);
    assert_eq!(user.open(PROJECT).keys(&["mcpServers"]), ["weather", "toolscout-project"]);
    assert!(user.open(CLAUDE).get(&["mcpServers"]).is_null());
    let profile = user.open("toolscout/profiles/claude-code-project-work.json");
    assert_eq!(
        profile.get(&["toolscout", "permissions"]),
        &json!({"default": "ask", "deny": ["mcp__notes__add"]})
    );
    user.setup(&["--undo"]);
    assert_eq!(user.files(), before);
}

#[test]
fn other_clients_projects_wait_for_trust() {
    let (toml, flag) = ("[mcp_servers.notes]\nNOTES\n", ("work/none", ""));
    for (client, file, text, (trust, approval)) in [
        (
            "codex",
            "work/.codex/config.toml",
            toml,
            (CODEX, "projects.'WORK'.trust_level = 'trusted'"),
        ),
        (
            "gemini",
            "work/.gemini/settings.json",
            BOTH,
            ("home/.gemini/trustedFolders.json", r#"{"WORK": "TRUST_FOLDER"}"#),
        ),
        ("cursor", "work/.cursor/mcp.json", BOTH, flag),
        (
            "vscode",
            "work/.vscode/mcp.json",
            r#"{"servers": {"notes": {NOTES, "cwd": "${workspaceFolder}"}}}"#,
            flag,
        ),
        ("opencode", "work/opencode.json", r#"{"mcp": {"notes": {NOTES}}}"#, flag),
    ] {
        let user = User::new();
        user.write(file, text);
        assert_mentions(&user.stays(&["--client", client])["notes"], &["--trust-project"]);
        assert_eq!(user.notes.starts(), 0);
        user.write(trust, approval);
        let flags = ["--client", client, "--trust-project"];
        assert_eq!(
            user.stays(&flags[..if approval.is_empty() { 3 } else { 2 }]).len(),
            0,
            "{client}"
        );
    }
}

#[test]
fn a_file_that_git_tracks_is_left_alone_unless_asked() {
    let user = User::new();
    user.write(CLAUDE_SETTINGS, r#"{"enableAllProjectMcpServers": true}"#);
    user.write(PROJECT, BOTH);
    user.git(&["init"]);
    assert_eq!(user.stays(&["--dry-run"]).len(), 0);
    user.git(&["add", ".mcp.json"]);
    let before = user.files();
    assert_mentions(&user.stays(&[])["notes"], &["git tracks", "--include-tracked"]);
    assert_eq!(user.files(), before);
    assert_eq!(user.stays(&["--include-tracked"]).len(), 0);
    user.setup(&["--undo"]);
    assert_eq!(user.files(), before);
}

#[test]
fn local_servers_get_a_gateway_in_their_own_project() {
    let user = User::new();
    let state = r#"{"mcpServers": {"notes": {NOTES}}, "projects": {
        "WORK": {"mcpServers": {"weather": {WEATHER}}}, "/elsewhere": {"mcpServers": {"far": {WEATHER}}}}}"#;
    user.write(CLAUDE, state);
    let before = user.files();
    user.setup(&[]);
    let (file, work) = (user.open(CLAUDE), user.sandbox.path("work"));
    assert_eq!(file.keys(&["projects", work.to_str().unwrap(), "mcpServers"]), ["toolscout-local"]);
    assert_eq!(file.keys(&["projects", "/elsewhere", "mcpServers"]), ["far"]);
    assert_eq!(user.open("toolscout/profiles/claude-code.json").keys(&["mcpServers"]), ["notes"]);
    user.setup(&["--undo"]);
    assert_eq!(user.files(), before);
    assert!(!work.join(".claude").exists());
}

#[test]
fn what_another_project_forbids_keeps_a_users_server_with_the_client() {
    let user = User::new();
    let state = r#"{"mcpServers": {"notes": {NOTES}, "weather": {WEATHER}},
        "projects": {"WORK/a": {}, "WORK/b": {"disabledMcpServers": ["weather"]}}}"#;
    user.write(CLAUDE, state);
    user.write(
        "work/a/.claude/settings.local.json",
        r#"{"permissions": {"deny": ["mcp__notes__add"]}}"#,
    );
    assert_eq!(user.stays(&[]).len(), 2);
}

#[test]
fn profiles_and_backups_inside_a_repository_are_ignored_by_git() {
    let mut user = User::of_claude_code();
    user.git(&["init"]);
    user.sandbox.env("TOOLSCOUT_HOME", user.sandbox.path("work/own").display());
    user.setup(&[]);
    for file in ["own/profiles/claude-code.json", "own/state/setup/claude-code/1-settings.json"] {
        user.git(&["check-ignore", file]);
    }
}

/// Sets up a project with `servers` in the folder `old`, which then becomes `work`.
fn set_up_and_rename(user: &User, servers: &str) {
    user.write(&format!("old/{servers}"), BOTH);
    let mut setup = user.sandbox.command(&["setup", "--yes", "--trust-project"]);
    assert!(setup.current_dir(user.sandbox.path("old")).output().unwrap().status.success());
    std::fs::rename(user.sandbox.path("old"), user.sandbox.path("work")).unwrap();
}

#[test]
fn undo_in_a_renamed_project_gives_back_its_bytes() {
    let user = User::new();
    user.write(CLAUDE, "{}");
    user.write(PROJECT, BOTH);
    let before = user.files();
    std::fs::remove_file(user.sandbox.path(PROJECT)).unwrap();
    set_up_and_rename(&user, ".mcp.json");
    assert_eq!(user.stays(&["--undo"]).len(), 0);
    assert_eq!(user.files(), before);
}

#[test]
fn undo_elsewhere_says_that_a_renamed_project_is_gone_and_can_be_run_there() {
    let user = User::new();
    user.write(CLAUDE, "{}");
    set_up_and_rename(&user, ".mcp.json");
    let mut undo = user.sandbox.command(&["setup", "--undo", "--yes"]);
    let shown = undo.current_dir(user.sandbox.path("home")).output().unwrap().stdout;
    assert_mentions(&String::from_utf8_lossy(&shown), &["folder is gone", "2 servers could not"]);
    user.setup(&["--undo"]);
    assert_eq!(user.open(PROJECT).keys(&["mcpServers"]), ["notes", "weather"]);
}

#[test]
fn setup_in_a_renamed_project_starts_its_servers_there() {
    let (user, file) = (User::new(), "work/.cursor/mcp.json");
    user.write("home/.cursor/mcp.json", "{}");
    set_up_and_rename(&user, ".cursor/mcp.json");
    user.setup(&["--trust-project"]);
    let mut client = user.connect(user.open(file).get(&["mcpServers", "toolscout-project"]));
    assert_eq!(client.search("weather forecast").hits()[0], "weather__forecast");
    user.sandbox.run(&["refresh"]).expect_code(0);
    user.setup(&["--undo"]);
    assert_eq!(user.open(file).keys(&["mcpServers"]), ["notes", "weather"]);
}
