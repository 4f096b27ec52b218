//! `toolscout ask`.

use super::*;

fn arguments<'a>(url: &'a str, flags: &[&'a str]) -> Vec<&'a str> {
    [&["ask", "Take a note.", "--backend", url, "--llm", "model", "--model", "none"], flags]
        .concat()
}

fn note_taking() -> Backend {
    let backend = Backend::start();
    let calls = vec![
        wrapped("notes__find", "{}"),
        wrapped("notes__add", r#"{"n":1}"#),
        wrapped("notes__add", r#"{"n":2}"#),
    ];
    backend.script([
        vec![say("Looking."), search("notes\u{1b}[2J\nby keyword")],
        calls,
        vec![say("All\u{1b}[31m done.")],
    ]);
    backend
}

fn called(notes: &Fixture) -> Vec<String> {
    notes.received("tools/call").iter().map(|call| text(&call["params"]["name"]).into()).collect()
}

#[test]
fn a_pipe_gets_the_answer_and_only_reads_run_unasked() {
    let ((mut sandbox, notes), backend) = (Sandbox::with_notes(notebook()), note_taking());
    sandbox.env("TOOLSCOUT_BACKEND_KEY", KEY);
    sandbox.env("ENABLE_TOOL_SEARCH", "false");
    let output = sandbox.run(&arguments(&backend.url(), &[])).expect_code(0);
    assert_eq!(output.stdout, "All[31m done.\n");
    let facts = [
        "search notes[2J by keyword",
        "call notes__find",
        "--allow notes__add",
        "300 in, 30 out, over 3 turns",
    ];
    assert_mentions(&output.stderr, &facts);
    assert_omits(&output.stderr, &["\u{1b}", KEY]);
    assert_eq!(called(&notes), ["find"]);
    assert_eq!(backend.site.requests()[0].header("authorization"), format!("Bearer {KEY}"));
    assert!(!notes.is_running());
}

#[test]
fn json_has_a_line_for_each_step_in_any_dialect() {
    for api in ["messages", "responses", "chat"] {
        let ((sandbox, notes), backend) = (Sandbox::with_notes(notebook()), note_taking());
        let flags = ["--json", "--api", api, "--allow", "notes__*", "--deny", "notes__find"];
        let output = sandbox.run(&arguments(&backend.url(), &flags)).expect_code(0);
        let lines = json!(output.stdout.lines().map(parse).collect::<Vec<_>>());
        let expected =
            "init text usage search usage call result call result call result text usage answer";
        assert_eq!(column(&lines, "type").join(" "), expected);
        assert_eq!(
            (&lines[6]["result"]["isError"], &lines[7]["arguments"]),
            (&json!(true), &json!({"n": 1}))
        );
        assert_eq!(called(&notes), ["add", "add"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_person_is_asked_before_each_write_unless_they_say_always() {
    for (typed, questions, calls) in [("n\ny\n", 2, 2), ("a\n", 1, 3)] {
        let ((sandbox, notes), backend) = (Sandbox::with_notes(notebook()), note_taking());
        let (has_succeeded, shown) =
            sandbox.run_in_terminal(&arguments(&backend.url(), &[]), typed);
        assert!(has_succeeded && shown.matches("Looking.").count() == 1, "{shown}");
        assert_eq!(
            (shown.matches("Run the tool notes__add?").count(), called(&notes).len()),
            (questions, calls)
        );
    }
}

#[test]
fn a_read_that_the_config_guards_is_not_run_unasked() {
    let ((mut sandbox, notes), backend) = (Sandbox::with_notes(notebook()), note_taking());
    sandbox.setting("permissions", json!({"ask": ["notes__find"], "allow": ["notes__add"]}));
    sandbox.run(&arguments(&backend.url(), &[])).expect_code(0);
    assert_eq!(called(&notes), ["add", "add"]);
}

#[test]
fn an_unfinished_task_fails_and_wrong_flags_are_wrong_usage() {
    let ((sandbox, _), backend) = (Sandbox::with_notes(notebook()), note_taking());
    let output = sandbox.run(&arguments(&backend.url(), &["--max-turns", "1"])).expect_code(1);
    assert!(output.stdout.is_empty() && output.stderr.contains("not done after"));
    sandbox.run(&arguments(&backend.url(), &["--tool-search", "often"])).expect_code(2);
    sandbox.run(&arguments("nowhere", &[])).expect_code(2);
}
