//! A `setup` that is killed, or whose client writes at the same time.

use std::process::{Command, Stdio};

use super::user::*;
use crate::harness::*;

/// Returns whether it was killed, which it is not once `step` is past its last.
fn kill_at(user: &User, step: usize, flags: &[&str]) -> bool {
    let library = user.sandbox.path("kill.so");
    if !library.exists() {
        let source = user.sandbox.write("kill.c", include_str!("kill_at_step.c"));
        let compiler =
            Command::new("cc").args(["-shared", "-fPIC", &source, "-o"]).arg(&library).status();
        assert!(compiler.unwrap().success());
    }
    let mut setup = user.sandbox.command(&[&["setup", "--yes"], flags].concat());
    setup.env("LD_PRELOAD", library).env("KILL_AT_STEP", step.to_string());
    let status = Process(setup.stdout(Stdio::null()).spawn().unwrap()).wait_for_exit();
    assert!(status.success() || status.code().is_none());
    !status.success()
}

#[test]
fn killed_at_any_step_it_leaves_each_file_old_or_new_and_can_go_on_or_back() {
    let user = User::of_claude_code();
    user.write(CLAUDE_SETTINGS, r#"{"permissions": {"deny": ["mcp__notes__add"]}}"#);
    let texts = || [CLAUDE, CLAUDE_SETTINGS].map(|file| user.open(file).text().to_owned());
    let profile = || user.open("toolscout/profiles/claude-code.json").text().to_owned();
    let old = texts();
    user.setup(&[]);
    let (new, whole_profile) = (texts(), profile());
    user.setup(&["--undo"]);

    for (flags, goes_on) in [(&[][..], true), (&[], false), (&["--undo"], false)] {
        let mut states = std::collections::BTreeSet::new();
        for step in 1.. {
            if !flags.is_empty() {
                user.setup(&[]);
            }
            let was_killed = kill_at(&user, step, flags);
            let now = texts();
            assert!(
                (0..2).all(|file| now[file] == old[file] || now[file] == new[file]),
                "step {step}"
            );
            assert!(now[0] == old[0] || profile() == whole_profile, "step {step} lost a server");
            states.insert((now, profile()));
            if goes_on {
                user.setup(&[]);
                assert_eq!(
                    (texts(), profile()),
                    (new.clone(), whole_profile.clone()),
                    "step {step}"
                );
            }
            user.setup(&["--undo"]);
            assert_eq!((texts(), profile()), (old.clone(), String::new()), "step {step}");
            if !was_killed {
                break;
            }
        }
        assert_eq!(states.len(), 4, "three files change, one at a time");
    }
}

/// Edits Claude Code's file while `setup` waits for a server, and returns whether `setup` succeeded.
fn edit_meanwhile(user: &User, keys: &[&str]) -> bool {
    user.notes.rescript(gated(notebook()));
    let mut setup =
        Process(user.sandbox.command(&["setup", "-y"]).stdout(Stdio::null()).spawn().unwrap());
    user.notes.wait_for_starts(1);
    let mut file = user.open(CLAUDE);
    file.set(keys, &json!(7000)).unwrap();
    file.save().unwrap();
    user.notes.open_gate();
    let has_succeeded = setup.wait_for_exit().success();
    assert_eq!(user.open(CLAUDE).get(keys), 7000);
    has_succeeded
}

#[test]
fn what_the_client_writes_meanwhile_is_kept() {
    let user = User::of_claude_code();
    assert!(edit_meanwhile(&user, &["numStartups"]));
    assert_eq!(user.open(CLAUDE).keys(&["mcpServers"]), ["toolscout"]);

    let user = User::of_claude_code();
    assert!(!edit_meanwhile(&user, &["mcpServers", "notes", "timeout"]));
    assert_eq!(user.open(CLAUDE).keys(&["mcpServers"]), ["notes", "weather"]);
}
