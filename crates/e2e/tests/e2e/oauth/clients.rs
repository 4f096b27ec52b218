//! Clients that the config names, and their bond to one issuer.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::mock::Mock;
use super::user::*;
use crate::harness::*;

const DOCUMENT: &str = "https://app.example/client.json";

fn move_to(mock: &Mock, other: &Mock) {
    mock.state().resource.metadata["authorization_servers"] = json!([other.issuer()]);
}

#[test]
fn a_configured_client_sends_its_secret_as_basic() {
    let (mut sandbox, mock) = shop();
    sandbox.define("shop", "oauth", json!({"clientId": "mine", "scopes": "a b"}));
    sandbox.env("MCP_CLIENT_SECRET", "x:y z");
    log_in(&sandbox);
    assert!(mock.requests("/register").is_empty());
    assert_eq!(mock.requests("/authorize")[0].field("scope"), "a b");
    let basic = format!("Basic {}", BASE64_STANDARD.encode("mine:x%3Ay+z"));
    assert_eq!(mock.requests("/token")[0].header("authorization"), basic);
}

#[test]
fn the_secret_goes_in_the_form_if_the_server_wants_that() {
    let (mut sandbox, mock) = shop();
    sandbox.define("shop", "oauth", json!({"clientId": "mine", "clientSecret": "of-config"}));
    sandbox.env("MCP_CLIENT_SECRET", "of-environment");
    mock.state().authority.metadata["token_endpoint_auth_methods_supported"] =
        json!(["client_secret_post"]);
    log_in(&sandbox);
    let request = &mock.requests("/token")[0];
    assert_eq!(
        (request.field("client_secret"), request.header("authorization")),
        ("of-config", "")
    );
}

#[test]
fn the_configured_callback_port_is_the_one_listened_on() {
    let (mut sandbox, _mock) = shop();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let complaint = format!("cannot listen on port {port}");
    sandbox.env("MCP_OAUTH_CALLBACK_PORT", port);
    assert_mentions(&Running::login(&sandbox).expect_code(1), &[&complaint]);
    sandbox.env("MCP_OAUTH_CALLBACK_PORT", 0);
    sandbox.define("shop", "oauth", json!({"callbackPort": port}));
    assert_mentions(&Running::login(&sandbox).expect_code(1), &[&complaint]);
}

#[test]
fn a_client_document_is_used_where_it_is_supported() {
    let (mut sandbox, mock) = shop();
    sandbox.define("shop", "oauth", json!({"clientId": DOCUMENT}));
    log_in(&sandbox);
    mock.state().authority.metadata["client_id_metadata_document_supported"] = json!(true);
    log_in(&sandbox);
    let asked = mock.requests("/authorize");
    assert_mentions(asked[0].field("client_id"), &["client-of-"]);
    assert_eq!(asked[1].field("client_id"), DOCUMENT);
    assert_eq!(mock.requests("/register").len(), 1);
}

#[test]
fn configured_metadata_replaces_discovery() {
    let ((mut sandbox, mock), other) = (shop(), Mock::start());
    other.state().authority.metadata_path = "/hidden";
    let url = format!("{}/hidden", other.issuer());
    sandbox.define("shop", "oauth", json!({"authServerMetadataUrl": url}));
    log_in(&sandbox);
    assert_eq!((mock.requests("/token").len(), other.requests("/token").len()), (0, 1));
}

#[test]
fn without_registration_the_user_is_told_to_name_a_client() {
    let (sandbox, mock) = shop();
    mock.state().authority.metadata["registration_endpoint"] = Value::Null;
    assert_mentions(&Running::login(&sandbox).expect_code(1), &["oauth.clientId"]);
}

#[test]
fn a_new_issuer_gets_a_new_registration() {
    let ((sandbox, mock), other) = (shop(), Mock::start());
    log_in(&sandbox);
    move_to(&mock, &other);
    log_in(&sandbox);
    let own_client = format!("client-of-{}", other.issuer());
    assert_eq!(other.requests("/token")[0].field("client_id"), own_client);
}

#[test]
fn a_configured_client_goes_to_a_new_issuer_only_after_a_logout() {
    let ((mut sandbox, mock), other) = (shop(), Mock::start());
    sandbox.define("shop", "oauth", json!({"clientId": "mine", "clientSecret": "of-config"}));
    log_in(&sandbox);
    move_to(&mock, &other);
    assert_mentions(&Running::login(&sandbox).expect_code(1), &[&other.issuer(), "log out"]);
    run(&sandbox, &["logout", "shop"], 0);
    assert!(other.requests("/revoke").is_empty());
    log_in(&sandbox);
    assert_eq!(other.requests("/token").len(), 1);
}
