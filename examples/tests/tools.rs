//! Calls every example tool through the binary.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde_json::{Value, json};

/// Runs a session of `[tool, arguments, start of the answer]` rows, which must cover every tool.
fn check(server: &[&str], rows: Value) -> Result<()> {
    let rows: Vec<(String, Value, String)> = serde_json::from_value(rows)?;
    let mut child = Command::new(env!("CARGO_BIN_EXE_toolscout-examples"))
        .args(server)
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let input = child.stdin.as_mut().context("no stdin")?;
    writeln!(input, "{}", json!({"id": 0, "method": "tools/list"}))?;
    for (name, arguments, _) in &rows {
        let params = json!({"name": name, "arguments": arguments});
        writeln!(input, "{}", json!({"id": 1, "method": "tools/call", "params": params}))?;
    }
    let output = String::from_utf8(child.wait_with_output()?.stdout)?;
    let replies: Vec<Value> = output.lines().map(str::parse).collect::<Result<_, _>>()?;
    assert_eq!(replies.len(), rows.len() + 1);
    for tool in replies[0]["result"]["tools"].as_array().context("no tools")? {
        assert!(rows.iter().any(|row| tool["name"] == row.0), "{} is untested", tool["name"]);
    }
    for ((name, _, expected), reply) in rows.iter().zip(&replies[1..]) {
        let text = reply["result"]["content"][0]["text"].as_str().context("no text")?;
        let mark = if reply["result"]["isError"] == true { "error: " } else { "" };
        assert!(format!("{mark}{text}").starts_with(expected), "{name}: {reply}");
    }
    Ok(())
}

#[test]
fn notes() -> Result<()> {
    let rows = json!([
        ["create_note", {"title": "Shop"}, "Created note 1."],
        ["update_note", {"id": 1, "body": "Milk"}, "Updated."],
        ["append_to_note", {"id": 1, "line": "Eggs"}, "Appended."],
        ["list_notes", {"tag": "home"}, "Nothing found."],
        ["tag_note", {"id": 1, "tags": ["home"]}, "Tagged."],
        ["list_notes", {"tag": "home"}, "1: Shop"],
        ["search_notes", {"phrase": "EGG"}, "1: Shop"],
        ["get_note", {"id": 1}, r#"{"title":"Shop","body":"Milk\nEggs","tags":["home"]}"#],
        ["delete_note", {"id": 1}, "Deleted"],
        ["get_note", {"id": 1}, "error: there is no note 1"],
        ["get_note", {}, "error: argument `id`"],
    ]);
    check(&["notes"], rows)
}

#[test]
fn calc() -> Result<()> {
    let rows = json!([
        ["calculate", {"a": 2, "operator": "^", "b": 10}, "1024"],
        ["calculate", {"a": 1, "operator": "/", "b": 0}, "error: the result is not"],
        ["statistics", {"values": [9, 1, 2, 4]}, "sum 16, mean 4, median 3, minimum 1, maximum 9"],
        ["percent_change", {"before": 80, "after": 60}, "-25%"],
        ["loan_payment", {"principal": 200_000, "annual_rate": 6, "months": 360}, "1199.10"],
        ["convert_length", {"value": 1, "from": "mi", "to": "ft"}, "1 mi = 5280 ft"],
        ["convert_weight", {"value": 1, "from": "lb", "to": "oz"}, "1 lb = 16 oz"],
        ["convert_volume", {"value": 1, "from": "gal", "to": "cup"}, "1 gal = 16 cup"],
        ["convert_temperature", {"value": 212, "from": "F", "to": "K"}, "212 F = 373.15 K"],
    ]);
    check(&["calc"], rows)
}

#[test]
fn text() -> Result<()> {
    let rows = json!([
        ["count_words", {"text": "é b\nc"}, "3 words, 2 lines, 5 characters"],
        ["word_frequency", {"text": "a B b"}, "b: 2\na: 1"],
        ["change_case", {"text": "Big Cat", "case": "snake"}, "big_cat"],
        ["slugify", {"text": "Hello, World!"}, "hello-world"],
        ["replace_text", {"text": "a-a", "find": "a", "replacement": "b"}, "b-b"],
        ["sort_lines", {"text": "a\nB", "descending": true}, "B\na"],
        ["remove_duplicate_lines", {"text": "b\nb\na"}, "b\na"],
        ["format_json", {"text": "[ 1 ]", "compact": true}, "[1]"],
    ]);
    check(&["text"], rows)
}

#[test]
fn files() -> Result<()> {
    let size = format!("{} bytes", include_str!("tools.rs").len());
    let rows = json!([
        ["list_directory", {}, "tools.rs"],
        ["read_file", {"path": "tools.rs", "first_line": 3}, "use std::io::Write;"],
        ["read_file", {"path": "../Cargo.toml"}, "error: ../Cargo.toml is outside"],
        ["file_info", {"path": "tools.rs"}, size],
        ["find_files", {"pattern": "t*.rs"}, "tools.rs"],
        ["search_in_files", {"needle": "io::Write"}, "tools.rs:3: use"],
        ["disk_usage", {}, size],
    ]);
    check(&["files", "tests"], rows)
}
