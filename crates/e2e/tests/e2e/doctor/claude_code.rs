//! The conditions that turn Claude Code's own search off.

use std::os::unix::fs::PermissionsExt;

use super::*;

const FLAGS: &[&str] = &["--client", "claude-code"];
const LATEST: &str = "2.1.358";
const ENABLE: &str = "ENABLE_TOOL_SEARCH";
const NO_BETAS: &str = "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS";
const USER: &str = "home/.claude/settings.json";
const LOCAL: &str = "work/.claude/settings.local.json";
const MANAGED: &str = match cfg!(target_os = "macos") {
    true => "system/Library/Application Support/ClaudeCode/managed-settings.json",
    false => "system/etc/claude-code/managed-settings.json",
};

fn machine(version: &str, variables: &[(&str, &str)]) -> Sandbox {
    let mut sandbox = Sandbox::new();
    let claude = put(&sandbox, "bin/claude", format!("#!/bin/sh\necho '{version} (Claude Code)'"));
    fs::set_permissions(claude, fs::Permissions::from_mode(0o755)).unwrap();
    sandbox.env("PATH", sandbox.path("bin").display());
    variables.iter().for_each(|(name, value)| sandbox.env(name, value));
    sandbox
}

#[track_caller]
fn expect_off(sandbox: &Sandbox, facts: &[&str]) {
    expect_problems(sandbox, FLAGS, &[facts]);
}

#[track_caller]
fn expect_on(sandbox: &Sandbox) {
    assert_mentions(&checks(sandbox, FLAGS, "ok").concat(), &["its own tool search is on"]);
}

#[test]
fn the_setting_that_wins_is_named_with_its_source() {
    let sandbox = machine(LATEST, &[(ENABLE, "off")]);
    expect_off(&sandbox, &["ENABLE_TOOL_SEARCH=off", "shell", "unset ENABLE_TOOL_SEARCH"]);
    put(&sandbox, USER, json!({"env": {ENABLE: "true"}}));
    expect_on(&sandbox);
    put(&sandbox, LOCAL, json!({"env": {ENABLE: false}}));
    expect_off(&sandbox, &["settings.local.json", "local settings", "remove it"]);
    put(&sandbox, MANAGED, json!({"env": {ENABLE: "0"}}));
    expect_off(&sandbox, &["managed-settings.json", "administrator"]);
    put(&sandbox, &MANAGED.replace(".json", ".d/10-search.json"), json!({"env": {ENABLE: ""}}));
    expect_on(&sandbox);
}

#[test]
fn only_a_managed_force_overrides_disabled_betas() {
    let managed = |version, value: &str, variables: &[(&str, &str)]| {
        let sandbox = machine(version, &[&[(NO_BETAS, "1")], variables].concat());
        put(&sandbox, MANAGED, json!({"env": {ENABLE: value}}));
        sandbox
    };
    expect_off(&machine(LATEST, &[(NO_BETAS, "1"), (ENABLE, "force")]), &[NO_BETAS, "managed"]);
    expect_off(&managed(LATEST, "true", &[]), &[NO_BETAS]);
    expect_on(&managed("2.1.227", "force", &[]));
    expect_off(&managed("2.1.226", "force", &[]), &[NO_BETAS, "2.1.227"]);
    expect_off(&managed(LATEST, "force", &[("CLAUDE_CODE_USE_BEDROCK", "1")]), &["BEDROCK"]);
    expect_on(&machine(LATEST, &[(NO_BETAS, "0")]));
}

#[test]
fn deny_rules_of_every_scope_count() {
    let sandbox = machine(LATEST, &[]);
    put(&sandbox, USER, json!({"permissions": {"deny": ["Bash", "ToolSearch(x)"]}}));
    expect_on(&sandbox);
    put(&sandbox, "work/.claude/settings.json", json!({"permissions": {"deny": ["Tool*"]}}));
    expect_off(&sandbox, &["permissions.deny", "Tool*", "project settings"]);
    put(&sandbox, MANAGED, json!({"allowManagedPermissionRulesOnly": true}));
    expect_on(&sandbox);
}

#[test]
fn a_base_url_matters_only_to_older_versions() {
    let url = ("ANTHROPIC_BASE_URL", "https://me:sesame@llm.example/sesame");
    let old = machine("2.1.99", &[url]);
    expect_off(&old, &["ANTHROPIC_BASE_URL", "llm.example", "2.1.304", "ENABLE_TOOL_SEARCH=true"]);
    assert_omits(&old.run(&["doctor", "--client", "claude-code"]).stdout, &["sesame"]);
    expect_on(&machine("2.1.99", &[url, (ENABLE, "true")]));
    expect_on(&machine("2.1.99", &[(url.0, "https://api.anthropic.com")]));
    expect_on(&machine("2.1.304", &[url]));
    assert_mentions(&checks(&machine("unknown", &[url]), FLAGS, "warning").concat(), &["2.1.304"]);
}

#[test]
fn models_and_clouds_without_search() {
    let (model, vertex) = ("ANTHROPIC_MODEL", ("CLAUDE_CODE_USE_VERTEX", "1"));
    expect_off(&machine(LATEST, &[(model, "claude-3-5-haiku-latest")]), &["claude-3-5-haiku"]);
    expect_off(&machine(LATEST, &[(model, "claude-opus-4@20250514"), vertex]), &["4.5"]);
    expect_on(&machine(LATEST, &[(model, "claude-haiku-4-5@20251001"), vertex]));
    expect_on(&machine(LATEST, &[(model, "qwen3-coder")]));
    expect_off(&machine("2.1.220", &[vertex]), &[vertex.0, "2.1.221"]);
    let aliased = machine(LATEST, &[("ANTHROPIC_DEFAULT_HAIKU_MODEL", "claude-3-haiku-20240307")]);
    expect_on(&aliased);
    put(&aliased, USER, json!({"model": "haiku"}));
    expect_off(&aliased, &["ANTHROPIC_DEFAULT_HAIKU_MODEL"]);
    let foundry = machine(LATEST, &[("CLAUDE_CODE_USE_FOUNDRY", "true")]);
    assert_mentions(&checks(&foundry, FLAGS, "warning").concat(), &["Azure"]);
}

#[test]
fn a_broken_settings_file_hides_no_other_cause() {
    let sandbox = machine(LATEST, &[(NO_BETAS, "1")]);
    put(&sandbox, USER, "{\"env\": ");
    expect_problems(&sandbox, FLAGS, &[&["settings.json:1"], &[NO_BETAS]]);
}

#[test]
fn behind_the_gateway_a_search_that_is_off_is_no_problem() {
    let sandbox = machine(LATEST, &[(ENABLE, "false")]);
    let gateway = json!({"command": "toolscout", "args": ["serve"]});
    put(&sandbox, "home/.claude.json", json!({"mcpServers": {"toolscout": gateway}}));
    expect_problems(&sandbox, FLAGS, &[]);
    assert_mentions(&checks(&sandbox, FLAGS, "warning").concat(), &["ENABLE_TOOL_SEARCH=false"]);
}
