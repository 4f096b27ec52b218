//! Bad requests, and backends that fail.

use super::*;

const OVERLOADED: &str =
    r#"{"type":"error", "error":{"type":"overloaded_error","message":"Too busy"}}"#;

#[test]
fn the_backends_errors_are_relayed_unchanged() {
    for rig in [Rig::deferring(), Rig::new(&[])] {
        for (api, is_streamed) in every_way() {
            rig.backend.script([vec![Piece::Fail(529, OVERLOADED.into())]]);
            let mut reply = Talk::new(api, is_streamed, api.shop()).send(&rig.proxy);
            let (status, headers) = reply.head();
            assert_eq!(
                (&status[9..12], headers["retry-after"].as_str(), reply.message().raw.as_str()),
                ("529", "7", OVERLOADED)
            );
        }
    }
}

#[test]
fn an_error_in_a_later_round_keeps_its_words() {
    let rig = Rig::deferring();
    for (api, is_streamed) in every_way() {
        rig.backend.script([vec![search("parcel")], vec![Piece::Fail(529, OVERLOADED.into())]]);
        let (status, body) = Talk::new(api, is_streamed, api.shop()).send(&rig.proxy).whole();
        let error = if is_streamed {
            events(&body).into_iter().find(|event| event["error"].is_object()).unwrap()
        } else {
            parse(&body)
        };
        assert_eq!(
            (status, text(&error["error"]["message"])),
            (if is_streamed { 200 } else { 529 }, "Too busy")
        );
    }
}

#[test]
fn a_stream_that_breaks_anywhere_ends_in_an_error_event() {
    for rig in [Rig::deferring(), Rig::new(&[])] {
        for api in APIS {
            let whole = wire::Reply::new(
                api,
                0,
                &[say("error12345"), wrapped(TRACK, r#"{"id":1}"#)],
                &json!({}),
            )
            .events;
            let before_the_end =
                whole[..whole.len() - if api == Api::Chat { 3 } else { 1 }].concat();
            for cut in (0..before_the_end.len()).step_by(97).chain([before_the_end.len()]) {
                rig.backend.script([vec![Piece::Stream(before_the_end[..cut].into())]]);
                let body = Talk::new(api, true, api.shop()).send(&rig.proxy).whole().1;
                assert!(
                    events(&body)
                        .iter()
                        .rev()
                        .take(2)
                        .any(|event| event["error"]["message"].is_string()),
                    "{body}"
                );
                assert_omits(&body, &["message_stop", "response.completed", "[DONE]"]);
            }
        }
    }
}

#[test]
fn a_backend_that_is_down_or_makes_no_sense_is_named() {
    let rig = Rig::deferring();
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let stranded = start_proxy(&rig.sandbox, &format!("http://{closed}"), &[]);
    for api in APIS {
        let talk = Talk::new(api, false, api.shop());
        assert_mentions(&talk.refusal(&stranded, 502), &[&closed.to_string()]);
        for nonsense in ["<html>", "{}"] {
            rig.backend.script([vec![Piece::Fail(200, nonsense.into())]]);
            assert_mentions(&talk.refusal(&rig.proxy, 502), &["backend"]);
        }
    }
}

#[test]
fn requests_past_a_limit_are_refused_by_its_name() {
    let mut sandbox = Sandbox::new();
    sandbox.setting("limits", json!({"messageBytes": 4000, "nesting": 12, "tools": 4}));
    let rig = Rig::on(sandbox, &[]);
    let deep = (0..12).fold(json!(1), |inner, _| json!([inner]));
    for api in APIS {
        let five = json!([api.shop(), vec![api.tool("fifth", "")]].concat());
        for (key, value, status, limit) in [
            ("system", json!("x".repeat(4000)), 413, "limits.messageBytes"),
            ("metadata", deep.clone(), 400, "limits.nesting"),
            ("tools", json!([{"name": deep}]), 400, "limits.nesting"),
            ("tools", five, 400, "limits.tools"),
            (api.history_key(), json!([7]), 400, "must be an object"),
        ] {
            let mut talk = Talk::new(api, true, api.shop());
            talk.request[key] = value;
            assert_mentions(&talk.refusal(&rig.proxy, status), &[limit]);
        }
        assert_eq!(rig.proxy.stranger().fetch(&format!("POST {}", api.path()), "{").status(), 400);
    }
}

/// Replaces one value of `json`, wherever the dice fall.
fn spoil(json: &mut Value, dice: &mut Dice) {
    let mut children: Vec<_> = match json {
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    };
    match children.len() {
        count if count == 0 || dice.below(8) == 0 => {
            *json = [json!(null), json!(""), json!([]), json!({}), json!(-1), json!([{}])]
                [dice.below(6)]
            .clone()
        }
        count => spoil(children[dice.below(count)], dice),
    }
}

#[test]
fn spoilt_requests_and_replies_get_an_answer_and_no_panic() {
    let (rig, mut dice) = (Rig::deferring(), Dice::seeded(1));
    for api in APIS {
        let pieces = [think("Hm"), say("Hi"), search("parcel"), wrapped(TRACK, r#"{"id":1}"#)];
        let mut talk = Talk::new(api, true, api.shop());
        rig.play(&mut talk, [pieces.to_vec()]);
        let whole = events(&wire::Reply::new(api, 0, &pieces, &json!({})).events.concat());
        for _ in 0..100 {
            let (mut spoilt, mut reply) =
                (Talk { api, request: talk.request.clone() }, json!(whole));
            spoil(&mut spoilt.request, &mut dice);
            spoil(&mut reply, &mut dice);
            let stream = items(&reply).map(|event| format!("data: {event}\n\n")).collect();
            rig.backend.script((rig.backend.unplayed() == 0).then(|| vec![Piece::Stream(stream)]));
            let (status, body) = spoilt.send(&rig.proxy).whole();
            assert!(status != 500 && !body.contains("inside toolscout"), "{body}");
        }
        while rig.backend.unplayed() > 0 {
            talk.send(&rig.proxy).whole();
        }
    }
}
