//! What a server's process is given, and keeping secrets.

use std::fs;

use crate::harness::*;

#[test]
fn a_definition_is_expanded_and_applied() {
    let (mut sandbox, notes) = Sandbox::with_notes(notebook());
    sandbox.env("PROGRAM", FIXTURE);
    sandbox.env("SHELF", "top shelf");
    sandbox.define("notes", "command", json!("${PROGRAM}"));
    sandbox.define("notes", "args", json!([notes.folder.0, "--at=${SHELF}", "${INK:-blue}", "$X"]));
    sandbox.define("notes", "env", json!({"PLACE": "${SHELF:-floor}/left"}));
    sandbox.define("notes", "cwd", json!(sandbox.path("home")));
    let echo = sandbox.connect().echo("notes__add");
    assert_eq!(echo.args, ["--at=top shelf", "blue", "$X"]);
    assert_eq!(echo.env["PLACE"], "top shelf/left");
    assert_eq!(echo.cwd.canonicalize().unwrap(), sandbox.path("home").canonicalize().unwrap());
}

#[test]
fn a_server_sees_neither_our_variables_nor_other_servers() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.add("weather", forecaster());
    sandbox.define("notes", "env", json!({"A": "${NOTES_KEY}", "B": "${SHARED_KEY}"}));
    sandbox.define("weather", "env", json!({"C": "${WEATHER_KEY}", "D": "${SHARED_KEY}"}));
    for name in ["NOTES_KEY", "WEATHER_KEY", "SHARED_KEY", "ORDINARY", "TOOLSCOUT_EXTRA"] {
        sandbox.env(name, format!("fake-{name}"));
    }
    let env = sandbox.connect().echo("notes__add").env;
    for name in ["A", "NOTES_KEY", "SHARED_KEY", "ORDINARY", "HOME"] {
        assert!(env.contains_key(name), "no {name} in {env:?}");
    }
    assert_omits(&format!("{env:?}"), &["WEATHER_KEY", "TOOLSCOUT_"]);
}

#[test]
fn secrets_reach_no_file_or_error_even_when_a_server_repeats_them() {
    let secrets = ["fake-literal-9f27c1d4", "fake-expanded-5b80e6a3"];
    let leak = format!("signed in with {} and {}", secrets[0], secrets[1]);
    let mut sandbox = Sandbox::new();
    sandbox.env("TOKEN", secrets[1]);
    let talkative = Script { instructions: Some(leak.clone()), ..serving([tool("add", &leak)]) };
    for (name, script) in [("notes", talkative), ("quitter", dying(&leak))] {
        let fixture = sandbox.add(name, script);
        sandbox.define(name, "env", json!({"KEY": secrets[0]}));
        sandbox.define(name, "args", json!([fixture.folder.0, "--token=${TOKEN}"]));
    }

    let mut client = sandbox.connect();
    let crash = steps([Step::Stdout(leak.clone()), Step::Stderr(leak), Step::Exit(1)]);
    let mut texts = vec![
        client.call("notes__add", crash).failure(),
        client.call("quitter__add", json!({})).failure(),
        sandbox.run(&["status", "--json"]).stdout,
    ];
    client.close();
    texts.push(sandbox.log());
    for text in &texts {
        assert_mentions(text, &["signed in"]);
    }

    assert!(!sandbox.cached_lists().is_empty());
    let files = [sandbox.files_under("toolscout"), sandbox.files_under("home")].concat();
    for path in files.iter().filter(|path| **path != sandbox.path(CONFIG)) {
        let content = fs::read(path).unwrap();
        texts.push(format!("{}: {}", path.display(), String::from_utf8_lossy(&content)));
    }
    for text in &texts {
        assert_omits(text, &secrets);
    }
}

#[test]
fn hiding_secrets_does_not_damage_a_cached_list() {
    let schema = json!({"type": "object", "additionalProperties": true, "maxProperties": 12345678});
    let tools = [tool("deploy_production", "Ship it").with("inputSchema", schema)];
    let (mut sandbox, _) = Sandbox::with_notes(serving(tools));
    let env = json!({"DEBUG": "true", "NODE_ENV": "production", "PIN": "12345678", "EMPTY": ""});
    sandbox.define("notes", "env", env);
    sandbox.warm_cache();
    let mut client = sandbox.connect();
    assert_eq!(client.search("ship").hits(), ["notes__deploy_production"]);
    assert_eq!(client.echo("notes__deploy_production").tool, "deploy_production");
}
