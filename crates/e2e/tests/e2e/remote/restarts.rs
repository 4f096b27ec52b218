//! A remote server that restarts or fails. No call is lost to the one, or repeated after the other.

use std::net::Shutdown;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Mutex};

use super::*;

/// A server that forgets its session with each call of the function returned.
fn restartable(before: impl Fn(&Request, &str) + Send + Sync + 'static) -> (Site, impl Fn()) {
    let restarts = Arc::new(AtomicUsize::new(0));
    let count = restarts.clone();
    let site = Site::start(move |request| {
        let session = count.load(Ordering::SeqCst).to_string();
        before(request, &session);
        request.serve(&session);
    });
    (site, move || {
        restarts.fetch_add(1, Ordering::SeqCst);
    })
}

#[test]
fn an_expired_session_costs_none_of_the_calls_that_meet_it() {
    let together = Barrier::new(3);
    let (site, restart) = restartable(move |request, session| {
        let is_stale = request.is_call() && request.header("mcp-session-id") != session;
        if is_stale && !together.wait().is_leader() {
            settle();
        }
    });
    let sandbox = reaching(&site.url);
    let mut client = sandbox.connect();
    client.call("far__forecast", json!({})).text();
    restart();
    for id in [(); 3].map(|()| client.start_call("far__forecast", json!({}))) {
        assert_eq!(client.response(id).text(), "sunny");
    }
    assert_eq!(site.calls_with("mcp-session-id"), ["0", "0", "0", "0", "1", "1", "1"]);
}

#[test]
fn an_expired_session_costs_no_subscription() {
    let (site, restart) = restartable(|_, _| ());
    let sandbox = reaching(&site.url);
    let mut client = sandbox.connect();
    client.call("far__forecast", json!({})).text();
    settle();
    restart();
    assert_eq!(
        client.request("resources/subscribe", json!({"uri": "sky://now"})).result(),
        &json!({})
    );
}

#[test]
fn an_expired_session_of_the_old_transport_costs_no_call() {
    let streams = Mutex::new(Vec::new());
    let site = Site::start(move |request| {
        let mut streams = streams.lock().unwrap();
        if request.target.starts_with("GET") {
            streams.push(request.clone());
            request.open_events("/messages");
        } else if request.is_call() && streams.len() == 1 {
            request.reply(404, "", "");
        } else {
            request.reply(202, "", "");
            if let Some(json) = request.response() {
                streams.last().unwrap().write(&format!("data: {json}\n\n"));
            }
        }
    });
    let mut sandbox = reaching(&site.url);
    sandbox.define("far", "type", json!("sse"));
    assert_eq!(sandbox.connect().call("far__forecast", json!({})).text(), "sunny");
    assert_eq!(site.calls_with("host").len(), 2);
}

#[test]
fn a_call_that_may_have_run_is_never_sent_again() {
    let site = Site::start(|request| match request.json["params"]["arguments"]["fail"].as_str() {
        Some("silently") => request.stream.shutdown(Shutdown::Both).unwrap(),
        Some("at a proxy") => request.reply(502, "", ""),
        Some(_) => {
            let error = json!({"code": INVALID_PARAMS, "message": "no such browser session"});
            let body = json!({"jsonrpc": "2.0", "id": request.json["id"], "error": error});
            request.reply(400, "", &body.to_string());
        }
        None => request.serve("session"),
    });
    let sandbox = reaching(&site.url);
    let mut client = sandbox.connect();
    for how in ["silently", "at a proxy"] {
        let failure = client.call("far__forecast", json!({"fail": how})).failure();
        assert_mentions(&failure, &["may or may not"]);
    }
    assert_eq!(
        client.call("far__forecast", json!({"fail": "itself"})).error_code(),
        INVALID_PARAMS
    );
    assert_eq!(client.call("far__forecast", json!({})).text(), "sunny");
    assert_eq!(site.calls_with("mcp-session-id").len(), 4);
}

#[cfg(unix)]
#[test]
fn a_modern_server_is_listened_to_again_after_a_clean_restart() {
    let resources = vec![json!({"uri": "note://today", "name": "today"})];
    let (mut inner, notes) = Sandbox::with_notes(Script { resources, ..notebook() });
    inner.define("notes", "alwaysLoad", json!(true));
    inner.define("notes", "prefix", json!(false));
    inner.env("TOOLSCOUT_TOKEN", "fake-inner-token");
    let mut service = inner.serve_http("0", &[]);
    let mut outer = reaching(&service.url());
    outer.define("far", "headers", json!({"Authorization": "Bearer fake-inner-token"}));
    let mut client = outer.connect();
    client.request("resources/subscribe", json!({"uri": "note://today"})).result();
    notes.wait_to_receive("resources/subscribe");

    service.terminate();
    service.process.wait_for_exit();
    inner.add("weather", forecaster());
    inner.define("weather", "alwaysLoad", json!(true));
    inner.warm_cache();
    let _service = inner.serve_http(&service.address, &[]);
    wait_until("the renewal", || notes.received("resources/subscribe").len() == 2);
    client.wait_for_hit("forecast", "far__weather__forecast");
    settle();
    client.call("far__add", steps([Step::Touch("note://today".into())])).echo();
    assert_eq!(client.notification("notifications/resources/updated")["uri"], "note://today");
}
