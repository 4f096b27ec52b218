//! What a remote server is sent, and what nobody else is.

use std::sync::{Barrier, Mutex};

use super::*;

const KEY: &str = "fake-api-key-1234";

fn with_key(url: &str) -> Sandbox {
    let mut sandbox = reaching(url);
    sandbox.env("FAR_KEY", KEY);
    let headers = json!({"X-Api-Key": "${FAR_KEY}", "X-Region": "${FAR_REGION:-north}"});
    sandbox.define("far", "headers", headers);
    sandbox
}

#[test]
fn configured_headers_go_on_every_request_and_the_callers_token_on_none() {
    let site = Site::start(|request| request.serve("session"));
    let mut sandbox = with_key(&site.url);
    sandbox.env("TOOLSCOUT_TOKEN", "fake-gateway-token");
    let service = sandbox.serve_http("0", &[]);
    let client = service.client(Era::Legacy, "fake-gateway-token");
    assert_eq!(client.call("far__forecast", json!({})).message().text(), "sunny");
    for request in site.requests() {
        assert_eq!([request.header("x-api-key"), request.header("x-region")], [KEY, "north"]);
        assert_omits(&format!("{request:?}"), &["fake-gateway-token"]);
    }
}

#[cfg(unix)]
#[test]
fn a_helper_runs_once_more_when_its_token_is_refused_to_several_calls() {
    let together = Barrier::new(4);
    let site = Site::start(move |request| {
        let is_late = request.json["params"]["arguments"]["late"] == true;
        if is_late && request.header("authorization") == "Bearer old" {
            together.wait();
            return request.reply(401, "", "");
        }
        request.serve("session");
    });
    let mut sandbox = with_key(&site.url);
    let printing = |token| json!({"Authorization": token, "X-Region": "south"});
    sandbox.write("work/headers", printing("Bearer old"));
    let helper = "echo $CLAUDE_CODE_MCP_SERVER_NAME >> runs; /bin/cat headers";
    sandbox.define("far", "headersHelper", json!(helper));
    let mut client = sandbox.connect();
    client.call("far__forecast", json!({})).text();
    sandbox.write("work/headers", printing("Bearer new"));
    for id in [(); 4].map(|()| client.start_call("far__forecast", json!({"late": true}))) {
        assert_eq!(client.response(id).text(), "sunny");
    }
    assert_eq!(std::fs::read_to_string(sandbox.path("work/runs")).unwrap(), "far\nfar\n");
    assert_eq!(site.calls_with("x-region"), ["south"; 9]);
    assert_eq!(site.calls_with("x-api-key"), [KEY; 9]);
}

#[cfg(unix)]
#[test]
fn a_helper_that_is_no_help_is_named_and_never_quoted() {
    let site = Site::start(|request| request.reply(401, "", ""));
    let refused = format!(r#"echo '{{"Authorization": "Bearer {KEY}"}}'"#);
    for helper in [format!("echo {KEY}"), format!("echo {KEY} >&2; exit 3"), refused] {
        let mut sandbox = reaching(&site.url);
        sandbox.define("far", "headersHelper", json!(helper));
        let failure = sandbox.connect().call("far__forecast", json!({})).failure();
        assert_mentions(&failure, &["far", "headersHelper"]);
        assert_omits(&(failure + &sandbox.log()), &[KEY]);
    }
}

#[test]
fn a_redirect_is_followed_within_the_origin_only() {
    let elsewhere = Site::start(|request| request.serve("session"));
    for status in [302, 307, 308] {
        let location = format!("location: {}", elsewhere.url);
        let site = Site::start(move |request| request.reply(status, &location, ""));
        let sandbox = with_key(&site.url);
        assert_mentions(
            &sandbox.connect().call("far__forecast", json!({})).failure(),
            &["redirect"],
        );
    }
    assert!(elsewhere.requests().is_empty());

    let site = Site::start(|request| match request.target.ends_with('/') {
        true => request.serve("session"),
        false => request.reply(307, "location: /mcp/", ""),
    });
    let sandbox = with_key(&site.url);
    assert_eq!(sandbox.connect().call("far__forecast", json!({})).text(), "sunny");
    assert_eq!(site.calls_with("x-api-key"), [KEY; 2]);
}

#[test]
fn the_old_transport_is_found_and_posts_to_its_own_origin_only() {
    let events = Mutex::new(None);
    let site = Site::start(move |request| match request.target.as_str() {
        "GET /mcp" => events.lock().unwrap().insert(request.clone()).open_events("/messages"),
        "POST /messages" => {
            request.reply(202, "", "");
            if let Some((json, events)) = request.response().zip(events.lock().unwrap().as_ref()) {
                events.write(&format!("data: {json}\n\n"));
            }
        }
        _ => request.reply(405, "", ""),
    });
    let sandbox = with_key(&site.url);
    assert_eq!(sandbox.connect().call("far__forecast", json!({})).text(), "sunny");
    assert_eq!(site.calls_with("x-api-key"), [KEY]);

    let elsewhere = Site::start(|request| request.reply(202, "", ""));
    let endpoint = elsewhere.url.clone();
    let site = Site::start(move |request| request.open_events(&endpoint));
    let mut sandbox = with_key(&site.url);
    sandbox.define("far", "type", json!("sse"));
    assert_mentions(&sandbox.connect().call("far__forecast", json!({})).failure(), &["origin"]);
    assert!(elsewhere.requests().is_empty());
}

#[cfg(unix)]
#[test]
fn an_error_page_that_repeats_a_helpers_token_does_not_show_it() {
    let site = Site::start(|request| match request.is_call() {
        true => request.reply(500, "", &format!("bad header {}", request.header("authorization"))),
        false => request.serve("session"),
    });
    let mut sandbox = reaching(&site.url);
    sandbox.write("work/headers", json!({"Authorization": "Bearer fake-printed-token"}));
    sandbox.define("far", "headersHelper", json!("/bin/cat headers"));
    let failure = sandbox.connect().call("far__forecast", json!({})).failure();
    assert_mentions(&failure, &["500", "bad header"]);
    assert_omits(&failure, &["fake-printed-token"]);
}
