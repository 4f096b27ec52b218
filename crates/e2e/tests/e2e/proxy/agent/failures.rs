//! Tools, backends and models that fail.

use std::time::Duration;

use super::*;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Item {
    position: usize,
}

fn delays(log: &Log) -> Vec<Duration> {
    log.pick(|event| if let Event::Retry { delay, .. } = event { Some(*delay) } else { None })
}

/// A query to a backend that gives this one response, and how often it was asked.
async fn refused_with(status: u16, header: &'static str, error: Value) -> (Log, usize) {
    let site = Site::start(move |request| {
        request.reply(status, header, &json!({"error": error}).to_string())
    });
    let options = Lab::new().options_for(toolscout::Backend::new(&site.url, "model").key(KEY));
    (Log::of(query("Hello.", options.max_retries(2))).await, site.requests().len())
}

#[tokio::test]
async fn a_tool_that_panics_hangs_or_gets_bad_input_gives_an_error_result() {
    for api in APIS {
        let lab = Lab::new();
        let pick = Tool::new("pick", "Pick", |item: Item| async move {
            Ok(vec!["first"; item.position.min(1)][item.position])
        });
        let hang = Tool::new("hang", "Hang", |_: Value| std::future::pending::<Result<&str, _>>());
        let options = lab
            .options(api)
            .tools([pick, hang.timeout(Duration::from_millis(20))])
            .allowed_tools(["*"]);
        let inputs = [r#"{"position":3}"#, r#"{"position":"x"}"#, "{}", r#"{"position":"#];
        let calls = inputs
            .map(|input| call("pick", input))
            .into_iter()
            .chain([call("hang", "{}"), call("pik", "{}")]);
        let log = lab.play(options, [calls.collect(), done()]).await;

        assert_eq!(log.answer(), "Done.");
        let facts = [
            "panicked",
            "position: ",
            "Missing required",
            "no valid JSON",
            "timeout",
            "Did you mean: pick",
        ];
        assert_eq!(log.outputs().len(), facts.len());
        for (output, fact) in log.outputs().into_iter().zip(facts) {
            assert!(output.is_error());
            assert_mentions(&output.text(), &[fact]);
        }
    }
}

#[tokio::test]
async fn a_rate_limit_is_retried_after_the_wait_that_it_names() {
    let limited = || json!({"type": "rate_limit_error", "message": "slow down"});
    for (status, header, millis) in [
        (429, "retry-after-ms: 30", 30),
        (529, "retry-after: 0.02", 20),
        (400, "x-should-retry: true\r\nretry-after: 0", 0),
    ] {
        let (log, requests) = refused_with(status, header, limited()).await;
        assert_eq!((requests, delays(&log)), (3, vec![Duration::from_millis(millis); 2]));
        assert!(matches!(log.end, Err(Error::Backend { status: Some(own), .. }) if own == status));
    }
    let backoff = delays(&refused_with(503, "retry-after: -1e999", limited()).await.0);
    assert!(
        (375..=500).contains(&backoff[0].as_millis())
            && (750..=1000).contains(&backoff[1].as_millis())
    );
}

#[tokio::test]
async fn what_waiting_cannot_mend_fails_at_once_and_shows_no_key() {
    let message = format!("no luck with {KEY}");
    for (status, header, code) in [
        (401, "", "invalid_api_key"),
        (429, "", "insufficient_quota"),
        (429, "retry-after: 86400", ""),
        (429, "retry-after: Fri, 31 Dec 9999 23:59:59 GMT", ""),
        (500, "x-should-retry: false", ""),
    ] {
        let (log, requests) =
            refused_with(status, header, json!({"code": code, "message": message})).await;
        let error = log.end.unwrap_err().to_string();
        assert!(requests == 1 && error.contains("no luck") && !error.contains(KEY), "{error}");
    }
}

#[tokio::test]
async fn a_stream_that_breaks_is_asked_for_again_and_its_call_runs_once() {
    for api in APIS {
        let (lab, flip) = (Lab::new(), || vec![call("own__flip", "{}")]);
        let mut events = wire::Reply::new(api, 9, &flip(), &json!({})).events;
        events.truncate(events.len() - if api == Api::Chat { 3 } else { 1 });
        let overload = "data: {\"type\":\"error\",\"error\":{\"type\":\"overloaded_error\",\"message\":\"busy\"}}\n\n";
        let broken = |ending| vec![Piece::Stream(events.concat() + ending)];
        let options = lab.options(api).tool(lab.tool("flip", "", "heads")).allowed_tools(["own"]);
        let log = lab.play(options, [broken(""), flip(), broken(overload), done()]).await;
        assert_eq!((log.answer(), delays(&log).len(), lab.ran().len()), ("Done.", 2, 1));
    }
}

#[tokio::test]
async fn a_reply_that_the_backend_gave_up_is_asked_for_again_and_runs_no_call() {
    for (api, key, whole, given_up) in [
        (Api::Chat, "finish_reason", "tool_calls", "abort"),
        (Api::Chat, "finish_reason", "tool_calls", "error"),
        (Api::Responses, "status", "completed", "cancelled"),
    ] {
        let lab = Lab::new();
        let events = wire::Reply::new(api, 9, &[call("own__wipe", "")], &json!({})).events.concat();
        let ending = |value| format!(r#""{key}":"{value}""#);
        let aborted = Piece::Stream(events.replace(&ending(whole), &ending(given_up)));
        let options = lab.options(api).tool(lab.tool("wipe", "", "")).allowed_tools(["own"]);
        let log = lab.play(options, [vec![aborted], done()]).await;
        assert_eq!((log.answer(), delays(&log).len(), lab.ran().len()), ("Done.", 1, 0));
    }
}

#[tokio::test]
async fn a_silent_backend_times_out() {
    let (lab, site) = (Lab::new(), Site::start(|_| {}));
    let options = lab.options_for(toolscout::Backend::new(&site.url, "model")).max_retries(0);
    let error = lab.play(options.env("API_TIMEOUT_MS", "50"), []).await.end.unwrap_err();
    assert_mentions(&error.to_string(), &["API_TIMEOUT_MS"]);
}

/// A Chat reply that meets the limit on its length after these `pieces`.
fn cut(pieces: &[Piece]) -> Vec<Piece> {
    let events = wire::Reply::new(Api::Chat, 9, pieces, &json!({})).events.concat();
    let reason = |name| format!(r#""finish_reason":"{name}""#);
    let cut = events.replace(&reason("tool_calls"), &reason("length"));
    vec![Piece::Stream(cut.replace(&reason("stop"), &reason("length")))]
}

#[tokio::test]
async fn a_wrapped_call_that_was_cut_off_is_told_to_the_model_three_times_at_most() {
    let lab = Lab::new();
    let options = || lab.options(Api::Chat).tool(lab.tool("wipe", "", "")).allowed_tools(["own"]);
    let half = || cut(&[call("call_tool", r#"{"name": "own__wipe", "arguments": {"pa"#)]);
    assert_eq!(lab.play(options(), [half(), done()]).await.answer(), "Done.");
    assert_mentions(&lab.backend.last()["messages"].to_string(), &["not run", "cut off"]);
    let log = lab.play(options(), [half(), half(), half()]).await;
    assert!(matches!(log.end, Err(Error::Unfinished)) && lab.ran().is_empty());
}

#[tokio::test]
async fn a_reply_that_was_cut_off_runs_no_call_and_is_no_answer() {
    let lab = Lab::new();
    let options = lab.options(Api::Chat).tool(lab.tool("wipe", "", "")).allowed_tools(["own"]);
    let log = lab.play(options, [cut(&[call("own__wipe", "")]), cut(&[say("Half of")])]).await;
    assert!(matches!(log.end, Err(Error::Unfinished)) && lab.ran().is_empty());
    assert_mentions(&lab.backend.last_result(Api::Chat), &["not run", "cut off"]);
}

#[tokio::test]
async fn the_turn_limit_ends_a_model_that_goes_on() {
    let lab = Lab::new();
    let log =
        lab.play(lab.options(Api::Chat).max_turns(2), [vec![search("a")], vec![search("b")]]).await;
    assert!(matches!(log.end, Err(Error::MaxTurns(2))));
}

/// Seeded: each case damages a sound stream in one place.
#[tokio::test]
async fn no_damaged_stream_panics_or_alters_a_call() {
    const DAMAGE: [&str; 8] = ["", "null", "\"", "{", "[]", "\n\n", "-1", "é"];
    let (input, mut whole_calls) = (r#"{"to":"x"}"#, 0);
    for api in APIS {
        let (lab, mut dice) = (Lab::new(), fastrand::Rng::with_seed(8));
        let options = lab.options(api).tool(lab.tool("send", "", "")).allowed_tools(["own"]);
        let agent =
            Agent::start(options.max_turns(1).max_retries(0).include_partial_messages(true))
                .await
                .unwrap();
        let sound = wire::Reply::new(
            api,
            0,
            &[think("Hm."), say("Sending."), call("own__send", input)],
            &json!({}),
        );
        for _ in 0..100 {
            let mut stream = sound.events.concat();
            let at = dice.usize(..stream.len() - 8);
            stream.replace_range(at..at + dice.usize(..8), DAMAGE[dice.usize(..DAMAGE.len())]);
            lab.backend.script([vec![Piece::Stream(stream)]]);
            let log = Log::of(agent.query("Send it.")).await;
            assert!(!matches!(log.end, Err(Error::Internal)), "{log:#?}");
            let shown = log.pick(|event| {
                if let Event::ToolCall { arguments, .. } = event { Some(arguments) } else { None }
            });
            let ran = std::mem::take(&mut *lab.ran.lock().unwrap());
            assert!(ran.len() <= 1, "{log:#?}");
            for ran in ran {
                assert!(
                    shown.iter().any(|arguments| ran == format!("send {}", arguments.trim())),
                    "{ran} {log:#?}"
                );
                whole_calls += 1;
            }
        }
    }
    assert!(whole_calls > 10);
}
