//! Replacing tokens, without ever losing the login.

use super::mock::reply;
use super::user::*;
use crate::harness::*;

const READ: &[&str] = &["call", "shop__read"];

#[test]
fn five_processes_share_one_refresh() {
    let (mut sandbox, mock) = with_expired_token();
    // Or they would queue for the tool list, and reach the token one by one.
    sandbox.env("MCP_DISCOVERY_CACHE", 0);
    mock.state().holds_refreshes = true;
    let calls: Vec<_> = (0..5).map(|_| Running::start(&sandbox, READ)).collect();
    wait_until("all five to want a new token", || {
        calls.iter().all(|call| call.output().contains("a new token is needed"))
    });
    settle();
    mock.state().holds_refreshes = false;
    for call in calls {
        assert_mentions(&call.expect_code(0), &["done"]);
    }
    assert_eq!(mock.refreshes(), 1);
}

#[test]
fn a_rejected_token_is_refreshed_whether_or_not_the_server_rotates() {
    for rotates in [true, false] {
        let (sandbox, mock) = shop();
        mock.state().authority.rotates = rotates;
        log_in(&sandbox);
        for round in 1..=2 {
            mock.state().authority.access_tokens.clear();
            run(&sandbox, READ, 0);
            assert_eq!(mock.refreshes(), round);
        }
    }
}

#[test]
fn an_outage_does_not_end_the_login() {
    let (sandbox, mock) = with_expired_token();
    mock.state().authority.next_token_answer = Some(reply(503, json!({"error": "invalid_grant"})));
    // It may succeed, by trying again.
    let mut first = Running::start(&sandbox, READ);
    first.process.wait_for_exit();
    assert_omits(&first.output(), &["login needed"]);
    run(&sandbox, READ, 0);
    assert_eq!(mock.refreshes(), 2);
}

#[test]
fn a_rotated_token_is_kept_from_an_otherwise_useless_answer() {
    let (sandbox, mock) = with_expired_token();
    mock.state().authority.refresh_tokens = [("next".into(), "read".into())].into();
    mock.state().authority.next_token_answer = Some(reply(200, json!({"refresh_token": "next"})));
    Running::start(&sandbox, READ).process.wait_for_exit();
    run(&sandbox, READ, 0);
    assert_eq!(mock.requests("/token").last().unwrap().field("refresh_token"), "next");
}

#[test]
fn a_refused_refresh_token_is_not_tried_again() {
    let (sandbox, mock) = with_expired_token();
    mock.state().authority.refresh_tokens.clear();
    for _ in 0..2 {
        assert_mentions(&run(&sandbox, READ, 1), &["login needed"]);
    }
    assert_eq!(mock.refreshes(), 1);
}

#[cfg(unix)]
#[test]
fn a_process_that_is_told_to_stop_first_stores_its_refresh() {
    use rustix::process::{Pid, Signal, kill_process};

    let (sandbox, mock) = with_expired_token();
    mock.state().holds_refreshes = true;
    let call = Running::start(&sandbox, READ);
    wait_until("the refresh", || mock.refreshes() == 1);
    kill_process(Pid::from_child(&call.process.0), Signal::TERM).unwrap();
    settle();
    mock.state().holds_refreshes = false;
    call.expect_code(1);
    run(&sandbox, READ, 0);
    assert_eq!(mock.refreshes(), 1);
}
