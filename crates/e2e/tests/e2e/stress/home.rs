//! A home that cannot be written costs the cache, and nothing else.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use super::after;
use crate::harness::*;

#[track_caller]
fn assert_only_the_cache_is_lost(sandbox: &Sandbox, prelude: &str) {
    let command = |args: &[&str]| after(prelude, &sandbox.command(args));
    let mut client = Client::spawn(command(&["serve"]).stderr(Stdio::null()), Era::Legacy);
    client.open();
    assert_eq!(client.search("keyword").hits(), ["notes__find"]);
    assert_eq!(client.call_read("notes__find").echo().tool, "find");
    assert!(client.close().success());
    for args in [&["status"][..], &["search", "keyword"], &["call", "notes__add"]] {
        let output = command(args).output().unwrap();
        assert!(output.status.success(), "{args:?}: {output:?}");
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &["cache"]);
    }
    assert!(sandbox.cached_lists().is_empty());
}

#[test]
fn a_read_only_home() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let set_mode = |mode| {
        for folder in ["home", "toolscout", "work"] {
            fs::set_permissions(sandbox.path(folder), Permissions::from_mode(mode)).unwrap();
        }
    };
    set_mode(0o555);
    // Root writes anywhere, unless it gives that up.
    let prelude = r#"[ "$(id -u)" != 0 ] ||
        set -- setpriv --inh-caps=-dac_override --bounding-set=-dac_override "$@""#;
    assert_only_the_cache_is_lost(&sandbox, prelude);
    set_mode(0o755);
}

/// As on a full disk, files can be made but every write fails.
#[test]
fn a_home_with_no_room() {
    let (mut sandbox, notes) = Sandbox::with_notes(notebook());
    let launcher = r#"ulimit -S -f "$(ulimit -H -f)"; exec "$0" "$1""#;
    sandbox.define("notes", "command", json!("/bin/sh"));
    sandbox.define("notes", "args", json!(["-c", launcher, FIXTURE, notes.folder.0]));
    assert_only_the_cache_is_lost(&sandbox, "trap '' XFSZ; ulimit -S -f 0");
}
