//! `lint` from the shell. The rules themselves are tested in their crate.

use crate::harness::*;

fn sound() -> Value {
    tool("add_note", "Add a note to the end of the notebook")
}

fn rules(report: &Value) -> Vec<&str> {
    let findings = report["findings"].as_array().unwrap();
    findings.iter().map(|finding| finding["rule"].as_str().unwrap()).collect()
}

#[test]
fn a_sound_server_passes_and_is_asked_again_each_time() {
    let (sandbox, notes) = Sandbox::with_notes(serving([sound()]));
    sandbox.warm_cache();
    assert_mentions(&sandbox.run(&["lint"]).expect_code(0).stdout, &["nothing found", "1 tool "]);
    notes.rescript(serving([tool("add_note", "")]));
    let text = sandbox.run(&["lint"]).expect_code(1).stdout;
    assert_mentions(&text, &["vague-description", "notes", "add_note", "fix:"]);
    notes.assert_never_called();
}

#[test]
fn tools_that_the_gateway_would_skip_are_reported() {
    let broken = tool("erase", "Erase a note for good").with("inputSchema", json!("none"));
    let (sandbox, _) = Sandbox::with_notes(serving([sound(), broken]));
    let report = sandbox.run(&["lint", "--json"]).expect_code(1).json();
    assert_eq!((rules(&report), &report["tools"]), (vec!["invalid-tool"], &json!(2)));
    assert_mentions(report["findings"][0]["message"].as_str().unwrap(), &["erase", "inputSchema"]);
}

#[test]
fn findings_can_be_narrowed_by_rule_level_and_server() {
    let sandbox = Sandbox::new();
    let faulty =
        json!({"name": "faulty", "tools": [tool("do stuff", "Add a note to the notebook")]});
    let catalog = json!({"servers": [faulty, {"name": "sound", "tools": [sound()]}]});
    let catalog = sandbox.write("catalog.json", catalog);
    let lint =
        |flags: &[&str]| sandbox.run(&[&["lint", "--json", "--catalog", &catalog], flags].concat());
    assert_eq!(rules(&lint(&[]).expect_code(1).json()), ["invalid-name", "vague-name"]);
    assert_eq!(rules(&lint(&["--errors-only"]).expect_code(1).json()), ["invalid-name"]);
    lint(&["--allow", "invalid-name,vague-name"]).expect_code(0);
    lint(&["--server", "sound"]).expect_code(0);
    assert_mentions(&lint(&["--server", "typo"]).expect_code(1).stderr, &["typo"]);
    assert_mentions(&lint(&["--allow", "vague-nam"]).expect_code(2).stderr, &["vague-name"]);
}

#[test]
fn a_command_is_checked_without_a_config_and_leaves_nothing() {
    let sandbox = Sandbox::new();
    let server = Fixture::new(sandbox.path("${fixture}"), &serving([tool("run", "Add a note")]));
    let folder = server.folder.0.to_str().unwrap();
    let report = sandbox.run(&["lint", "--json", "--", FIXTURE, folder]).expect_code(1).json();
    assert_eq!(rules(&report), ["vague-name"]);
    assert!(!server.is_running());
    assert_eq!(sandbox.files_under("toolscout"), [sandbox.path(CONFIG)]);
}

#[test]
fn a_server_that_gives_no_list_fails_the_check() {
    let (sandbox, _) = Sandbox::with_notes(dying("no licence"));
    let report = sandbox.run(&["lint", "--json"]).expect_code(1).json();
    assert_mentions(report["failures"][0]["error"].as_str().unwrap(), &["no licence"]);
}
