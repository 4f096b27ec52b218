//! What each client must be able to do through the gateway.

use std::fs;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::model::{Call, Seen};
use super::servers::{COMMIT_MESSAGE, FILE_NAME, FILE_TEXT};
use super::stage::Stage;
use crate::gateway::{CALL, CALL_READ, FIXED_TOOLS, SEARCH, relayed};

type Scenario = fn(&Stage) -> Result<()>;

pub const ALL: [(&str, Scenario); 4] = [
    ("finds and calls a read tool of each server", finds_and_reads),
    ("finds and calls a tool of each server with call_tool", finds_and_calls),
    ("with a cold cache, is refused a write through call_read_tool", cannot_write_as_a_read),
    ("with a warm cache, starts only the server it calls", starts_only_what_it_calls),
];

const SERVERS: [&str; 4] = ["everything", "filesystem", "git", "time"];

/// A real tool, a query that should find it, its arguments, and words that only its result holds.
type Errand = (&'static str, &'static str, Value, &'static str);

fn finds_and_reads(stage: &Stage) -> Result<()> {
    let project = stage.project();
    let errands = [
        ("everything__get-sum", "sum of two numbers", json!({"a": 1234, "b": 4321}), "5555"),
        (
            "filesystem__read_text_file",
            "read a text file",
            json!({"path": project.join(FILE_NAME)}),
            FILE_TEXT,
        ),
        ("git__git_log", "show commit logs", json!({"repo_path": project}), COMMIT_MESSAGE),
        noon_in_tokyo(),
    ];
    run_errands(stage, CALL_READ, &errands)
}

fn finds_and_calls(stage: &Stage) -> Result<()> {
    let project = stage.project();
    let file = project.join("new.txt");
    let branch = json!({"repo_path": project, "branch_name": "dawn"});
    let errands = [
        ("everything__echo", "echo a message", json!({"message": "ahoy 灯台"}), "Echo: ahoy 灯台"),
        (
            "filesystem__write_file",
            "write a file",
            json!({"path": file, "content": "fog"}),
            "Successfully wrote",
        ),
        ("git__git_create_branch", "create a branch", branch, "Created branch 'dawn'"),
        noon_in_tokyo(),
    ];
    run_errands(stage, CALL, &errands)?;
    ensure!(fs::read_to_string(file)? == "fog", "the file holds something else");
    ensure!(project.join(".git/refs/heads/dawn").exists(), "the branch was not created");
    Ok(())
}

fn cannot_write_as_a_read(stage: &Stage) -> Result<()> {
    let (tool, file) = ("filesystem__write_file", stage.project().join("new.txt"));
    let write = relayed(tool, json!({"path": file, "content": "fog"}));
    let seen = stage.play(vec![search(&format!("select:{tool}")), Call(CALL_READ, write)])?;
    expect_only_fixed_tools(&seen)?;
    expect_result(&seen, 0, "Create a new file")?;
    // The refusal has to point the model to the tool that may write.
    expect_result(&seen, 1, CALL)?;
    ensure!(!file.exists(), "{CALL_READ} wrote a file");
    Ok(())
}

fn starts_only_what_it_calls(stage: &Stage) -> Result<()> {
    stage.warm_cache()?;
    stage.expect_starts(&SERVERS)?;

    expect_only_fixed_tools(&stage.play(vec![])?)?;
    stage.expect_starts(&[])?;

    let (tool, query, arguments, expected) = noon_in_tokyo();
    expect_result(&stage.play(vec![search(query)])?, 0, tool)?;
    stage.expect_starts(&[])?;

    // The control: the log does record a start that happens under this client.
    expect_result(&stage.play(vec![Call(CALL_READ, relayed(tool, arguments))])?, 0, expected)?;
    stage.expect_starts(&["time"])
}

fn noon_in_tokyo() -> Errand {
    let noon = json!({"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"});
    ("time__convert_time", "convert between timezones", noon, "T21:00:00+09:00")
}

fn run_errands(stage: &Stage, call_tool: &'static str, errands: &[Errand]) -> Result<()> {
    stage.warm_cache()?;
    let script = errands.iter().flat_map(|(tool, query, arguments, _)| {
        [search(query), Call(call_tool, relayed(tool, arguments.clone()))]
    });
    let seen = stage.play(script.collect())?;
    expect_only_fixed_tools(&seen)?;
    for (index, (tool, _, _, expected)) in errands.iter().enumerate() {
        expect_result(&seen, 2 * index, tool)?;
        expect_result(&seen, 2 * index + 1, expected)?;
    }
    Ok(())
}

pub fn search(query: &str) -> Call {
    Call(SEARCH, json!({"query": query}))
}

pub fn expect_only_fixed_tools(seen: &Seen) -> Result<()> {
    ensure!(seen.tools == FIXED_TOOLS.map(String::from).into(), "the model had {:?}", seen.tools);
    Ok(())
}

pub fn expect_result(seen: &Seen, call: usize, expected: &str) -> Result<()> {
    let result = &seen.results[call];
    ensure!(result.contains(expected), "the result of call {call} lacks `{expected}`:\n{result}");
    Ok(())
}
