//! Logging in and out.

use super::mock::reply;
use super::user::*;
use crate::harness::*;

#[test]
fn login_discovers_registers_and_proves_its_key() {
    let (sandbox, mock) = shop();
    assert_mentions(&log_in(&sandbox), &["Logged in to shop", &mock.issuer(), "read"]);

    let (registration, asked) =
        (&mock.requests("/register")[0].json, &mock.requests("/authorize")[0]);
    assert_eq!(registration["application_type"], "native");
    assert_eq!(registration["redirect_uris"], json!([asked.field("redirect_uri")]));
    assert_eq!((asked.field("resource"), asked.field("scope")), (&*mock.url(), "read"));
    assert_eq!(mock.state().authority.access_tokens.len(), 1);
}

#[test]
fn a_pasted_address_logs_in_after_a_useless_line() {
    let (sandbox, mock) = shop();
    let mut login = Running::login(&sandbox);
    let answer = login.approve();
    login.paste("what?");
    login.paste(&format!("  {answer}\r"));
    assert_mentions(&login.expect_code(0), &["no code", "Logged in"]);
    assert_eq!(mock.state().authority.access_tokens.len(), 1);
}

#[test]
fn stray_requests_to_the_callback_do_not_end_the_wait() {
    let (sandbox, _mock) = shop();
    let mut login = Running::login(&sandbox);
    let answer = login.approve();
    let callback = answer.split('?').next().unwrap();
    assert_eq!(visit(callback).0, 400);
    assert_eq!(visit(&callback.replace("callback", "favicon.ico")).0, 404);
    visit(&answer);
    login.expect_code(0);
}

#[test]
fn login_gives_up_after_its_timeout() {
    let (sandbox, _mock) = shop();
    let output = run(&sandbox, &["login", "--no-browser", "--timeout", "50ms", "shop"], 1);
    assert_mentions(&output, &["no answer", "50ms"]);
}

#[cfg(unix)]
#[test]
fn the_browser_gets_the_url_as_one_argument() {
    let (mut sandbox, mock) = shop();
    let endpoint = format!("{}/authorize?a=$(id);b", mock.issuer());
    mock.state().authority.metadata["authorization_endpoint"] = json!(endpoint);
    let script = sandbox.write("browser.sh", r#"printf '%s\n' "$#" "$1" > opened"#);
    sandbox.env("BROWSER", format!("/bin/sh {script}"));
    let mut login = Running::start(&sandbox, &["login", "shop"]);
    let expected = format!("1\n{}\n", login.url());
    assert_verbatim(&expected, &endpoint);
    let opened = || std::fs::read_to_string(sandbox.path("work/opened")).unwrap_or_default();
    wait_until("the browser to open", || opened() == expected);
}

#[cfg(unix)]
#[test]
fn only_the_user_can_read_the_tokens() {
    use std::os::unix::fs::PermissionsExt;

    let (sandbox, _mock) = shop();
    let output = log_in(&sandbox);
    let [file] = &files_with_tokens(&sandbox)[..] else { panic!("not in exactly one file") };
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(file), mode(file.parent().unwrap())), (0o600, 0o700));
    assert_eq!(parse(&std::fs::read_to_string(file).unwrap())["version"], 1);
    assert_verbatim(&output, file.to_str().unwrap());
}

#[test]
fn well_known_addresses_stand_in_for_a_silent_challenge() {
    let (sandbox, mock) = shop();
    let (origin, tenant) = (mock.url().replace("/mcp", ""), format!("{}/tenant", mock.issuer()));
    {
        let state = &mut *mock.state();
        state.resource.challenge = "Bearer".into();
        state.resource.metadata_path = "/.well-known/oauth-protected-resource";
        state.resource.metadata = json!({"resource": origin, "authorization_servers": [tenant], "scopes_supported": ["a", "b"]});
        state.authority.metadata_path = "/tenant/.well-known/openid-configuration";
        state.authority.metadata["issuer"] = json!(tenant);
        state.authority.metadata["scopes_supported"] = json!(["c", "offline_access"]);
        state.authority.issuer = tenant;
    }
    log_in(&sandbox);
    let asked = &mock.requests("/authorize")[0];
    assert_eq!((asked.field("resource"), asked.field("scope")), (&*origin, "a b offline_access"));
}

#[test]
fn configured_headers_go_only_to_the_server() {
    let (mut sandbox, mock) = shop();
    sandbox.define("shop", "headers", json!({"X-Key": "for-the-shop"}));
    log_in(&sandbox);
    let state = mock.state();
    let with_key = state.requests.iter().filter(|request| !request.header("x-key").is_empty());
    assert_eq!(with_key.map(|request| &request.path).collect::<Vec<_>>(), ["/mcp", "/about"]);
}

#[test]
fn logout_deletes_and_revokes() {
    let (sandbox, mock) = shop();
    log_in(&sandbox);
    assert_mentions(&run(&sandbox, &["logout", "shop"], 0), &["Logged out", "and revoked"]);
    assert!(files_with_tokens(&sandbox).is_empty());
    assert!(mock.state().authority.refresh_tokens.is_empty());
    assert!(mock.state().authority.access_tokens.is_empty());
    assert_mentions(&run(&sandbox, &["logout", "shop"], 0), &["not logged in"]);
}

#[test]
fn logout_deletes_even_if_revocation_fails() {
    let (sandbox, mock) = shop();
    let failing = format!("{}/token", mock.issuer());
    mock.state().authority.metadata["revocation_endpoint"] = json!(failing);
    log_in(&sandbox);
    mock.state().authority.next_token_answer = Some(reply(503, json!({})));
    assert_mentions(&run(&sandbox, &["logout", "shop"], 0), &["could not be revoked", "503"]);
    assert!(files_with_tokens(&sandbox).is_empty());
}

#[test]
fn only_a_configured_remote_server_has_a_login() {
    let (mut sandbox, _mock) = shop();
    sandbox.define("notes", "command", json!("notes"));
    assert_mentions(&run(&sandbox, &["login", "shp"], 1), &["no server", "shop"]);
    assert_mentions(&run(&sandbox, &["logout", "notes"], 1), &["local server"]);
}
