//! What the user changes after `setup`.

use super::user::*;
use crate::harness::*;

const PROFILE: &str = "toolscout/profiles/claude-code.json";

#[test]
fn a_rule_that_claude_code_gets_later_holds_without_another_setup() {
    let mut user = User::of_claude_code();
    user.write(CLAUDE_SETTINGS, r#"{"permissions": {"allow": ["mcp__notes", "mcp__weather"]}}"#);
    user.setup(&[]);
    user.sandbox.env("CLAUDE_PROJECT_DIR", user.sandbox.path("work/new").display());
    let mut client = user.connect(user.open(CLAUDE).get(&["mcpServers", "toolscout"]));
    client.echo("notes__add");
    client.echo("weather__forecast");

    user.write(CLAUDE_SETTINGS, r#"{"permissions": {"deny": ["mcp__notes__add", "find"]}}"#);
    assert_mentions(&client.call("notes__add", json!({})).failure(), &["denied"]);
    let project = r#"{"permissions": {"ask": ["mcp__weather"], "allow": ["mcp__notes__add"]}}"#;
    user.write("work/new/.claude/settings.json", project);
    assert_mentions(&client.call("weather__forecast", json!({})).failure(), &["ask the user"]);
    client.call("notes__add", json!({})).failure();
    client.echo("notes__find");
}

#[test]
fn doctor_names_the_protections_that_do_not_reach_the_gateway() {
    let user = User::new();
    user.write(OPENCODE, r#"{"mcp": {"notes": {NOTES}, "weather": {WEATHER}}}"#);
    user.setup(&[]);
    user.sandbox.run(&["doctor"]).expect_code(0);
    let mut settings = user.open(OPENCODE);
    settings.set(&["permission"], &json!({"notes_add": "deny", "weather_*": "ask"})).unwrap();
    settings.save().unwrap();
    let found = || user.sandbox.run(&["doctor"]).expect_code(1).stdout;
    assert_mentions(&found(), &["rule about notes__add", "weather is behind the gateway"]);
    user.setup(&[]);
    assert_omits(&found(), &["rule about notes__add"]);
}

#[test]
fn a_server_that_is_added_again_replaces_the_old_one_with_a_backup() {
    let user = User::of_claude_code();
    user.setup(&[]);
    let old = user.open(PROFILE);
    let mut file = user.open(CLAUDE);
    file.set(&["mcpServers", "notes"], old.get(&["mcpServers", "weather"])).unwrap();
    file.save().unwrap();
    assert_mentions(&user.setup(&[])["places"][0]["notes"].to_string(), &["notes replaces"]);
    let backups = user.sandbox.files_under("toolscout/state/setup/claude-code");
    assert!(backups.iter().any(|it| std::fs::read_to_string(it).unwrap() == old.text()));
}

#[test]
fn servers_that_this_run_does_not_reach_are_pointed_out() {
    let user = User::of_claude_code();
    user.setup(&[]);
    user.write("home/shop/README", "");
    let projects = json!({user.sandbox.path("home/shop").to_str().unwrap(): {"mcpServers": {"a": {}}}, "/": {}});
    user.write(CLAUDE, &json!({"projects": projects}).to_string());
    let shown = user.sandbox.run(&["setup", "--yes"]).expect_code(0).stdout;
    assert_mentions(&shown, &["`toolscout setup` in ~/shop\n", "no longer runs the servers"]);
}

#[test]
fn undo_starts_no_disabled_server_and_names_what_stays_in_the_profile() {
    let user = User::of_claude_code();
    user.write(CODEX, "[mcp_servers.notes]\nNOTES\n");
    user.setup(&[]);
    user.sandbox.run(&["disable", "--client", "claude-code", "weather"]).expect_code(0);
    user.sandbox.run(&["add", "--client", "codex", "late", "x"]).expect_code(0);
    assert_eq!(Vec::from_iter(user.stays(&["--undo"]).keys()), ["late", "weather"]);
    assert_eq!(user.open(CLAUDE).keys(&["mcpServers"]), ["notes"]);
    assert_eq!(user.open(PROFILE).get(&["mcpServers", "weather", "disabled"]), true);
}

#[test]
fn undo_revives_no_server_that_was_removed_or_switched_off() {
    let user = User::new();
    user.write(CLAUDE, r#"{"mcpServers": {"weather": {WEATHER, "enabled": true}}}"#);
    user.write(CODEX, "[mcp_servers.notes]\nNOTES\n");
    user.setup(&[]);
    user.sandbox.run(&["disable", "--client", "claude-code", "weather"]).expect_code(0);
    user.sandbox.run(&["remove", "--client", "codex", "notes"]).expect_code(0);
    let shown = user.sandbox.run(&["setup", "--undo", "--yes"]).expect_code(0).stdout;
    assert_mentions(&shown, &["it is disabled", "1 server could not be given back"]);
    assert_omits(user.open(CLAUDE).text(), &["weather"]);
    assert_omits(user.open(CODEX).text(), &["notes"]);
}

#[test]
fn undo_takes_the_servers_of_an_emptied_profile_from_the_backups() {
    let user = User::of_claude_code();
    let before = user.files();
    user.setup(&[]);
    user.write(PROFILE, "");
    user.setup(&["--undo"]);
    assert_eq!(user.files(), before);
}

#[test]
fn the_users_own_denials_outlast_undo_and_another_setup() {
    let user = User::of_claude_code();
    user.setup(&[]);
    let mut profile = user.open(PROFILE);
    profile.push(&["toolscout", "permissions", "deny"], "notes__add").unwrap();
    profile.save().unwrap();
    user.setup(&["--undo"]);
    user.setup(&[]);
    let mut client = user.connect(user.open(CLAUDE).get(&["mcpServers", "toolscout"]));
    assert_mentions(&client.call("notes__add", json!({})).failure(), &["denied"]);
}

#[test]
fn doctor_names_an_allow_rule_that_claude_code_has_dropped() {
    let user = User::of_claude_code();
    user.write(CLAUDE_SETTINGS, r#"{"permissions": {"allow": ["mcp__notes", "mcp__weather"]}}"#);
    user.setup(&[]);
    user.write(CLAUDE_SETTINGS, r#"{"permissions": {"allow": ["mcp__weather"]}}"#);
    // With no PATH, no installed client is asked for its version.
    let shown = user.sandbox.command(&["doctor"]).env_remove("PATH").output().unwrap().stdout;
    let shown = String::from_utf8(shown).unwrap();
    assert_mentions(&shown, &["allows mcp__notes"]);
    assert_omits(&shown, &["allows mcp__weather"]);
}

#[test]
fn a_server_that_is_added_does_not_inherit_geminis_trust() {
    let user = User::new();
    user.write(GEMINI, r#"{"mcpServers": {"notes": {NOTES, "trust": true}}}"#);
    let trust = || user.open(GEMINI).get(&["mcpServers", "toolscout", "trust"]).clone();
    user.setup(&[]);
    assert_eq!(trust(), true);
    user.sandbox.run(&["add", "--client", "gemini", "late", "x"]).expect_code(0);
    assert_eq!(trust(), false);
}

#[test]
fn files_that_are_links_into_dotfiles_stay_links() {
    let user = User::new();
    user.write(CLAUDE, r#"{"mcpServers": {"notes": {NOTES}}}"#);
    user.setup(&[]);
    for (file, target) in [(CLAUDE, "home/claude.json"), (PROFILE, "home/profile.json")] {
        std::fs::rename(user.sandbox.path(file), user.sandbox.path(target)).unwrap();
        std::os::unix::fs::symlink(user.sandbox.path(target), user.sandbox.path(file)).unwrap();
    }
    let mut file = user.open(CLAUDE);
    file.set(&["mcpServers", "more"], user.open(PROFILE).get(&["mcpServers", "notes"])).unwrap();
    file.save().unwrap();
    user.setup(&[]);
    assert_eq!(user.open("home/claude.json").keys(&["mcpServers"]), ["toolscout"]);
    assert_eq!(user.open("home/profile.json").keys(&["mcpServers"]), ["notes", "more"]);
}

#[test]
fn a_clients_file_that_has_become_unreadable_is_named() {
    let user = User::new();
    user.write(CLAUDE, r#"{"mcpServers": {"toolscout": "#);
    let mut status = user.sandbox.command(&["status"]);
    std::fs::remove_file(user.sandbox.path(CONFIG)).unwrap();
    let error = status.output().unwrap().stderr;
    assert_mentions(&String::from_utf8_lossy(&error), &[".claude.json", "invalid JSON"]);
}
