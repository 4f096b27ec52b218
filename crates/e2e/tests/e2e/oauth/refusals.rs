//! Answers and metadata that a login must not accept.

use super::authority::SECRET;
use super::mock::{Mock, State, reply, with_header};
use super::user::*;
use crate::harness::*;

/// What `login` prints after an edited answer. It must not have used the code.
#[track_caller]
fn refused_answer(edit: impl Fn(&str) -> String) -> String {
    let (sandbox, mock) = shop();
    let mut login = Running::login(&sandbox);
    visit(&edit(&login.approve()));
    let output = login.expect_code(1);
    assert!(mock.requests("/token").is_empty());
    output
}

/// What `login` prints after an edit to the servers. It must not have registered.
#[track_caller]
fn refused_metadata(edit: impl Fn(&mut State)) -> String {
    let (sandbox, mock) = shop();
    edit(&mut mock.state());
    let output = Running::login(&sandbox).expect_code(1);
    assert!(mock.requests("/register").is_empty());
    output
}

#[test]
fn a_wrong_or_missing_state_is_refused() {
    assert_mentions(&refused_answer(|url| url.replace("state=", "state=x")), &["state is wrong"]);
    assert_mentions(&refused_answer(|url| url.replace("state=", "x=")), &["state is wrong"]);
}

#[test]
fn a_wrong_or_missing_issuer_is_refused() {
    assert_mentions(&refused_answer(|url| format!("{url}%2F")), &["names the issuer"]);
    assert_mentions(&refused_answer(|url| url.replace("iss=", "x=")), &["no issuer"]);
}

#[test]
fn a_denial_is_shown_only_if_it_comes_from_the_issuer() {
    let denial = |url: &str| format!("{url}&error=access_denied&error_description=not+today");
    assert_mentions(&refused_answer(denial), &["access_denied", "not today"]);
    let foreign = refused_answer(|url| denial(&url.replace("iss=", "iss=x")));
    assert_omits(&foreign, &["access_denied", "not today"]);
}

#[test]
fn metadata_for_another_resource_or_issuer_is_refused() {
    let other = json!("http://127.0.0.1:1/other");
    let output = refused_metadata(|state| state.resource.metadata["resource"] = other.clone());
    assert_mentions(&output, &["another resource"]);
    let output = refused_metadata(|state| state.authority.metadata["issuer"] = other.clone());
    assert_mentions(&output, &["another issuer"]);
}

#[test]
fn a_server_without_s256_is_refused() {
    for methods in [json!(["plain"]), Value::Null] {
        let output = refused_metadata(|state| {
            state.authority.metadata["code_challenge_methods_supported"] = methods.clone();
        });
        assert_mentions(&output, &["S256"]);
    }
}

#[test]
fn an_authorization_endpoint_that_is_no_web_address_is_refused() {
    let output = refused_metadata(|state| {
        state.authority.metadata["authorization_endpoint"] = json!("file:///nowhere");
    });
    assert_mentions(&output, &["authorization_endpoint", "https"]);
}

#[test]
fn a_code_follows_no_redirect_to_another_origin() {
    let ((sandbox, mock), other) = (shop(), Mock::start());
    let redirect =
        with_header(reply(307, json!({})), "location", &format!("{}/token", other.issuer()));
    mock.state().authority.next_token_answer = Some(redirect);
    let mut login = Running::login(&sandbox);
    visit(&login.approve());
    assert_mentions(&login.expect_code(1), &["307"]);
    assert!(other.state().requests.is_empty());
}

#[test]
fn a_code_that_the_server_repeats_is_not_shown() {
    let (sandbox, mock) = shop();
    let error = json!({"error": "invalid_grant", "error_description": format!("bad {SECRET}1")});
    mock.state().authority.next_token_answer = Some(reply(400, error));
    let mut login = Running::login(&sandbox);
    visit(&login.approve());
    assert_mentions(&login.expect_code(1), &["invalid_grant", "bad [hidden]"]);
}
