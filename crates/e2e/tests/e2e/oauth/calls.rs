//! Calls to a server that needs a login.

use super::user::*;
use crate::harness::*;

const READ: &[&str] = &["call", "shop__read"];

#[test]
fn a_401_says_how_to_log_in() {
    let (sandbox, _mock) = shop();
    assert_mentions(&run(&sandbox, READ, 1), &["login needed", "toolscout login", "shop"]);
    log_in(&sandbox);
    assert_mentions(&run(&sandbox, READ, 0), &["done"]);
    assert_eq!(files_with_tokens(&sandbox).len(), 1);
    run(&sandbox, &["logout", "shop"], 0);
    assert_mentions(&run(&sandbox, READ, 1), &["login needed"]);
}

#[test]
fn the_next_login_adds_the_scope_that_a_call_lacked() {
    let (sandbox, mock) = shop();
    log_in(&sandbox);
    assert_mentions(&run(&sandbox, &["call", "shop__write"], 1), &["toolscout login"]);
    log_in(&sandbox);
    run(&sandbox, &["call", "shop__write"], 0);
    log_in(&sandbox);
    let asked = mock.requests("/authorize");
    let scopes: Vec<_> = asked.iter().map(|request| request.field("scope")).collect();
    assert_eq!(scopes, ["read", "read write", "read write"]);
}

#[test]
fn a_damaged_login_is_mended_by_logging_in() {
    let (sandbox, _mock) = shop();
    log_in(&sandbox);
    std::fs::write(&files_with_tokens(&sandbox)[0], b"{\"version\":1,\xff").unwrap();
    assert_mentions(&run(&sandbox, READ, 1), &["login needed"]);
    log_in(&sandbox);
    run(&sandbox, READ, 0);
}

#[test]
fn a_login_in_a_newer_format_is_reported() {
    let (sandbox, _mock) = shop();
    log_in(&sandbox);
    std::fs::write(&files_with_tokens(&sandbox)[0], r#"{"version":2}"#).unwrap();
    assert_mentions(&run(&sandbox, READ, 1), &["another version"]);
}

#[test]
fn a_running_gateway_notices_a_login_and_a_logout() {
    let (sandbox, _mock) = shop();
    let mut client = sandbox.connect();
    assert_mentions(&client.call("shop__read", json!({})).failure(), &["login needed"]);
    log_in(&sandbox);
    assert_mentions(&client.call("shop__read", json!({})).text(), &["done"]);
    run(&sandbox, &["logout", "shop"], 0);
    assert_mentions(&client.call("shop__read", json!({})).failure(), &["login needed"]);
    assert_omits(&sandbox.log(), &[super::authority::SECRET]);
}
