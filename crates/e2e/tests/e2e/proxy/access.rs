//! Who may call, and where keys go.

use super::*;

fn status(rig: &Rig, client: HttpClient, prefix: &str) -> u16 {
    rig.backend.script((rig.backend.unplayed() == 0).then(|| vec![say("Hi")]));
    client
        .fetch(
            &format!("POST {prefix}/v1/messages"),
            &Talk::new(Api::Messages, false, Api::Messages.shop()).request.to_string(),
        )
        .whole()
        .0
}

#[test]
fn the_callers_key_goes_to_the_backend_and_nowhere_else() {
    let mut sandbox = Sandbox::new();
    sandbox.env("TOOLSCOUT_LOG", "trace");
    let rig = Rig::on(sandbox, &["--tool-search", "true"]);
    let caller =
        rig.proxy.stranger().with("x-api-key", "callers-key").with("anthropic-novelty", "1");
    assert_eq!(status(&rig, caller.clone(), ""), 200);
    let sent = rig.backend.site.requests().remove(0);
    assert_eq!((sent.header("x-api-key"), sent.header("anthropic-novelty")), ("callers-key", "1"));
    assert_eq!(status(&rig, caller.with("origin", "https://page.example"), ""), 403);
    assert_eq!(status(&rig, caller.with("host", "rebound.example"), ""), 403);
    assert_omits(&rig.sandbox.log(), &["callers-key"]);

    let elsewhere = Site::start(|request| request.reply(200, "", "{}"));
    let location = format!("location: {}", elsewhere.url);
    let redirecting = Site::start(move |request| request.reply(307, &location, ""));
    let proxy = start_proxy(&rig.sandbox, &redirecting.url, &[]);
    assert_eq!(
        proxy.stranger().with("x-api-key", "callers-key").fetch("GET /v1/models", "").status(),
        307
    );
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_proxy_that_holds_a_key_wants_its_token() {
    let mut sandbox = Sandbox::new();
    sandbox.env("TOOLSCOUT_BACKEND_KEY", "backend-key");
    sandbox.env("TOOLSCOUT_TOKEN", PROXY_TOKEN);
    let rig = Rig::on(sandbox, &[]);
    let anyone = rig.proxy.stranger();
    assert_eq!(status(&rig, anyone.clone(), ""), 401);
    assert_eq!(status(&rig, anyone.with("x-api-key", "wrong"), "/token/wrong"), 401);
    assert_eq!(anyone.fetch("GET /v1/models", "").status(), 401);
    assert!(rig.backend.bodies().is_empty());

    assert_eq!(status(&rig, anyone.with("x-api-key", PROXY_TOKEN), ""), 200);
    assert_eq!(
        status(&rig, anyone.with("authorization", &format!("Bearer {PROXY_TOKEN}")), ""),
        200
    );
    assert_eq!(status(&rig, anyone.with("x-toolscout-token", PROXY_TOKEN), ""), 200);
    assert_eq!(status(&rig, anyone.with("api-key", "own"), &format!("/token/{PROXY_TOKEN}")), 200);
    for sent in rig.backend.site.requests() {
        assert_eq!(
            (sent.header("x-api-key"), sent.header("authorization")),
            ("backend-key", "Bearer backend-key")
        );
        assert_omits(&format!("{} {:?}", sent.target, sent.headers), &[PROXY_TOKEN, "own"]);
    }
}

#[test]
fn so_does_one_that_reaches_servers_and_the_callers_key_still_passes() {
    let mut sandbox = Sandbox::new();
    sandbox.define("far", "url", json!("http://127.0.0.1:1/mcp"));
    let rig = Rig::on(sandbox, &[]);
    let caller = rig.proxy.stranger().with("x-api-key", "callers-key");
    assert_eq!(status(&rig, caller.clone(), ""), 401);
    let log = rig.sandbox.log();
    let printed = log.split_once("Token: ").unwrap().1.lines().next().unwrap();
    assert_eq!(status(&rig, caller.with("x-toolscout-token", printed), ""), 200);
    assert_eq!(rig.backend.site.requests()[0].header("x-api-key"), "callers-key");
}

#[test]
fn a_backend_that_is_no_url_is_wrong_usage() {
    assert_mentions(
        &Sandbox::new().run(&["proxy", "--backend", "localhost:8000"]).expect_code(2).stderr,
        &["http://"],
    );
}
