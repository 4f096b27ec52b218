#![cfg(test)]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use toolscout_config::{Config, Environment, Permission, ToolName};

fn parse(text: &str) -> Result<Config, String> {
    let environment =
        Environment::from_iter([("TOKEN", "s3cret-token"), ("EMPTY", ""), ("HOME", "/home/me")]);
    Config::parse(&[("mcp.json".into(), text.into())], &environment)
        .map_err(|error| error.to_string())
}

#[test]
fn each_mistake_names_its_line_and_a_fix() {
    for (text, place, fix) in [
        ("{\n\"toolscout\": {\"permisions\": {}}}", "mcp.json:2:15", "\"permissions\""),
        ("{\n\n\"toolScout\": {}}", "mcp.json:3:1", "\"toolscout\""),
        (
            "{\"toolscout\": {\"permissions\": {\"deny\": [],\n\"deny\": []}}}",
            "mcp.json:2:1",
            "merge",
        ),
        (
            "{\"mcpServers\": {\"a\": {\"command\": \"x\",\n\"args\": \"-y\"}}}",
            "mcp.json:2:1",
            "[\"a\", \"b\"]",
        ),
        ("{\"mcpServers\": {\n\"a\": {}}}", "mcp.json:2:1", "\"command\""),
        ("{\"mcpServers\": {\"a\": {\n\"command\": \"C:\\Users\"}}}", "mcp.json:2:", "\\\\"),
        (
            "{\"mcpServers\": {\"a\": {\"command\": \"x\",\n\"args\": [\"a\" \"b\"]}}}",
            "mcp.json:2:",
            "comma",
        ),
    ] {
        let error = parse(text).err().unwrap();
        assert!(
            error.starts_with(place) && error.split("fix:").nth(1).unwrap().contains(fix),
            "{error}"
        );
    }
}

#[test]
fn variables_expand_as_in_a_shell() {
    let config = parse(r#"{"mcpServers": {
        "a": {"command": "x", "args": ["${TOKEN}${EMPTY}!", "${EMPTY:-b}", "${UNSET:-}", "$HOME ${", 8080]},
        "b": {"command": "${UNSET}"}}}"#).unwrap();
    assert_eq!(
        match &config.servers[0].transport {
            Ok(toolscout_config::Transport::Stdio(launch)) => launch.args.clone(),
            other => panic!("{other:?}"),
        },
        ["s3cret-token!", "b", "", "$HOME ${", "8080"]
    );
    assert!(config.servers[1].transport.as_ref().unwrap_err().contains("UNSET"));
}

#[test]
fn credentials_are_hidden_wherever_they_were_written() {
    let config = parse(r#"{"mcpServers": {"a": {"command": "x", "env": {"KEY": "${TOKEN}"},
        "args": ["${HOME}", "--api-key", "first-one", "--token=second-one", "pg://me:third-one@db"]}}}"#).unwrap();
    let shown =
        config.servers[0].secrets.redact("/home/me s3cret-token first-one second-one third-one");
    assert_eq!(shown, "/home/me ${TOKEN} [hidden] [hidden] [hidden]");
}

#[test]
fn a_deny_rule_holds_however_it_is_spelled() {
    let tool = ToolName { server: "my.shop", tool: "refund", listed: "my_shop__refund_0a1b2c3d" };
    let permission = |rule: &str| {
        let text = format!(
            r#"{{"toolscout": {{"permissions": {{"deny": ["{rule}"], "allow": ["*"]}}}}}}"#
        );
        parse(&text).unwrap().settings.permissions.of(tool)
    };
    for rule in [
        "my.shop__refund",
        "my_shop__refund",
        "mcp__my_shop__*",
        "mcp__my_shop",
        "*__ref*",
        "refund",
        tool.listed,
    ] {
        assert_eq!(permission(rule), Permission::Deny, "{rule}");
    }
    for rule in ["my.shop__ref", "other__*", "mcp__my"] {
        assert_eq!(permission(rule), Permission::Allow, "{rule}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_config_is_read_or_refused_with_a_place(at in 0..150usize, cut in 0..4usize, added in r#"[{}\[\]",:\\$é0a\n]{0,3}"#) {
        let mut text = r#"{"mcpServers": {"a": {"command": "${X:-y}", "args": ["b"], "idleTimeout": "10m"}},
            "toolscout": {"toolSearch": "auto:5", "permissions": {"deny": ["a__*"]}}}"#.to_owned();
        text.replace_range(at..at + cut, &added);
        if let Err(error) = parse(&text) {
            prop_assert!(error.starts_with("mcp.json:") && error.contains("fix: "), "{}", error);
        }
    }
}
