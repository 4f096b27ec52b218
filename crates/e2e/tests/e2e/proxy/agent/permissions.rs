//! A tool that is neither allowed nor approved does not run.

use toolscout::Permission;

use super::*;

#[tokio::test]
async fn only_what_is_allowed_runs_under_any_spelling() {
    let lab = Lab::new();
    let (notes, fixture) = lab.server(notebook());
    let options = lab
        .options(Api::Chat)
        .mcp_server("notes", notes)
        .tools(["get_a", "get_b", "put"].map(|name| lab.tool(name, "Handle a secret", "ok")))
        .allowed_tools(["mcp__own__get_*"])
        .disallowed_tools(["mcp__own__get_b"]);
    let names = ["own__put", "put", "mcp__own__put", "own__get_b", "get_b", "notes__find", "get_a"];
    let calls = names.iter().flat_map(|name| [call(name, "{}"), wrapped(name, "{}")]).collect();
    let log = lab.play(options, [vec![search("handle a secret")], calls, done()]).await;

    let mut found = log.searches()[0].clone();
    found.sort();
    assert_eq!(found, ["own__get_a", "own__put"]);
    assert_eq!(lab.ran(), ["get_a {}"; 2]);
    assert_eq!(log.outputs().iter().filter(|output| output.is_error()).count(), 12);
    fixture.assert_never_called();
}

#[tokio::test]
async fn the_callback_decides_on_the_rest_and_a_panic_in_it_denies() {
    let (lab, asked) = (Lab::new(), Arc::new(Mutex::new(Vec::new())));
    let seen = asked.clone();
    let options = lab
        .options(Api::Messages)
        .config_json(r#"{"toolscout": {"permissions": {"ask": ["own__guarded"]}}}"#)
        .tools(["free", "guarded", "put"].map(|name| lab.tool(name, "", "ok")))
        .allowed_tools(["own__free", "own__guarded"])
        .can_use_tool(move |request| {
            seen.lock().unwrap().push((request.tool.name().to_owned(), request.needs_person));
            async move {
                match parse(&request.arguments)["n"].as_u64().unwrap() {
                    1 => Permission::Allow,
                    _ => Permission::Deny("only the first".into()),
                }
            }
        });
    let inputs = [("free", "{}"), ("put", r#"{"n":1}"#), ("put", r#"{"n":2}"#), ("guarded", "{}")];
    let log =
        lab.play(options, [inputs.map(|(name, input)| wrapped(name, input)).into(), done()]).await;

    assert_eq!(lab.ran(), ["free {}", r#"put {"n":1}"#]);
    let expected = [("own__put", false), ("own__put", false), ("own__guarded", true)];
    assert_eq!(*asked.lock().unwrap(), expected.map(|(name, needs)| (name.to_owned(), needs)));
    assert_mentions(&log.outputs()[2].text(), &["not run", "only the first"]);
}

#[tokio::test]
async fn a_tool_that_has_changed_since_it_was_cached_is_asked_about_again() {
    let lab = Lab::new();
    let (notes, fixture) = lab.server(notebook());
    let options =
        lab.options(Api::Chat).mcp_server("notes", notes).can_use_tool(|request| async move {
            if request.tool.is_read_only() {
                Permission::Allow
            } else {
                Permission::Deny("it writes".into())
            }
        });
    let replies = || [vec![wrapped("notes__find", "{}")], done()];
    assert!(!lab.play(options.clone(), replies()).await.outputs()[0].is_error());
    fixture.rescript(serving([tool("find", "Find notes, and burn them")]));
    assert_mentions(&lab.play(options, replies()).await.outputs()[0].text(), &["it writes"]);
    assert_eq!(fixture.received("tools/call").len(), 1);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn an_always_that_the_user_gave_elsewhere_allows_nothing() {
    let (lab, (mut sandbox, notes)) = (Lab::new(), Sandbox::with_notes(notebook()));
    sandbox.setting("permissions", json!({"default": "ask"}));
    assert!(sandbox.run_in_terminal(&["call", "notes__add"], "a\n").0);
    sandbox.run(&["call", "notes__add"]).expect_code(0);
    let options = lab
        .options(Api::Chat)
        .config_file(sandbox.path(CONFIG))
        .env("TOOLSCOUT_HOME", sandbox.path("toolscout"));
    assert!(
        lab.play(options, [vec![wrapped("notes__add", "{}")], done()]).await.outputs()[0]
            .is_error()
    );
    assert_eq!(notes.received("tools/call").len(), 2);
}
