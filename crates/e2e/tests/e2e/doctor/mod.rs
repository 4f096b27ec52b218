//! `doctor`, on a machine whose clients are only files in a temporary home.

#[cfg(unix)]
mod claude_code;
mod gateway;

use std::fs;

use crate::harness::*;

fn put(sandbox: &Sandbox, relative: &str, content: impl ToString) -> String {
    fs::create_dir_all(sandbox.path(relative).parent().unwrap()).unwrap();
    sandbox.write(relative, content)
}

/// The checks with this status, one a line. The exit status must agree with them.
fn checks(sandbox: &Sandbox, flags: &[&str], status: &str) -> Vec<String> {
    let output = sandbox.run(&[&["doctor", "--json"], flags].concat());
    let report = output.json();
    output.expect_code(i32::from(report["problems"] != 0));
    let sections = report["sections"].as_array().unwrap().iter();
    let all = sections.flat_map(|section| section["checks"].as_array().unwrap());
    all.filter(|check| check["status"] == status).map(Value::to_string).collect()
}

#[track_caller]
fn expect_problems(sandbox: &Sandbox, flags: &[&str], each: &[&[&str]]) {
    let problems = checks(sandbox, flags, "problem");
    assert_eq!(problems.len(), each.len(), "{problems:#?}");
    problems.iter().zip(each).for_each(|(problem, facts)| assert_mentions(problem, facts));
}
