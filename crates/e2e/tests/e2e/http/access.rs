//! Who is let in.

use super::*;

#[test]
fn only_the_health_check_needs_no_token() {
    let (sandbox, notes, service) = serving_notes(notebook());
    assert!(service.address.starts_with("127.0.0.1:"));
    assert_eq!(service.stranger().fetch("GET /healthz", "").status(), 200);
    for client in [service.stranger(), service.client(Era::Modern, "fake-other-token")] {
        let (status, headers) = client.call("notes__add", json!({})).head();
        assert_mentions(&status, &["401"]);
        assert_mentions(&headers["www-authenticate"], &["Bearer"]);
    }
    notes.assert_never_called();
    for era in CLIENT_ERAS {
        assert_eq!(service.client(era, TOKEN).echo("notes__add").tool, "add");
    }
    assert_omits(&sandbox.log(), &[TOKEN]);
}

#[test]
fn a_token_is_generated_when_none_is_given() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let services = [sandbox.serve_http("0", &[]), sandbox.serve_http("0", &[])];
    let log = sandbox.log();
    let tokens: Vec<_> = log.lines().filter_map(|line| line.strip_prefix("Token: ")).collect();
    assert_eq!(services[0].client(Era::Modern, tokens[0]).status(), 200);
    assert_eq!(services[0].client(Era::Modern, tokens[1]).status(), 401);
    assert_eq!(services[0].stranger().status(), 401);
}

#[test]
fn no_auth_is_for_loopback_only() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let refused = sandbox.run(&["serve", "--http", "0.0.0.0:0", "--no-auth"]).expect_code(2);
    assert_mentions(&refused.stderr, &["--no-auth", "loopback"]);
    assert_eq!(sandbox.serve_http("0", &["--no-auth"]).stranger().status(), 200);
}

#[test]
fn a_foreign_origin_or_host_is_refused_unless_listed() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    let listed =
        json!({"allowedHosts": ["tools.example"], "allowedOrigins": ["https://app.example"]});
    sandbox.setting("http", listed);
    let service = sandbox.serve_http("0", &["--no-auth"]);
    for (header, value, status) in [
        ("origin", "https://app.example", 200),
        ("origin", "http://localhost:5173", 200),
        ("origin", "http://app.example", 403),
        ("origin", "http://localhost.other.example", 403),
        ("origin", "null", 403),
        ("host", "tools.example:8750", 200),
        ("host", "localhost:8750", 200),
        ("host", "other.example", 403),
    ] {
        assert_eq!(service.stranger().with(header, value).status(), status, "{header}: {value}");
    }
    assert_eq!(service.stranger().with("content-type", "text/plain").status(), 415);
}
