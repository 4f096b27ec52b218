//! Words flow as they come, and stop when no one listens.

use std::io::Read;

use super::*;

#[test]
fn words_arrive_before_the_reply_ends_and_hanging_up_cancels_it() {
    for (api, mode) in APIS.into_iter().flat_map(|api| [(api, "true"), (api, "false")]) {
        let site = Site::start(move |request| {
            let events = wire::Reply::new(api, 0, &[say("Early Late!!")], &request.json).events;
            let early: String = events
                .into_iter()
                .take_while(|event| !event.contains("Late") || event.contains("Early"))
                .collect();
            request.write(&format!(
                "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n{early}"
            ));
        });
        let sandbox = Sandbox::new();
        let proxy = start_proxy(&sandbox, &site.url.replace("/mcp", ""), &["--tool-search", mode]);
        let mut reply = Talk::new(api, true, api.shop()).send(&proxy);
        while !reply.message().raw.contains("\"Early \"") {}
        drop(reply);
        let connection = site.requests().remove(0).stream;
        connection.set_read_timeout(Some(PATIENCE)).unwrap();
        assert_eq!((&*connection).read(&mut [0]).unwrap(), 0);
    }
}

#[test]
fn a_silent_stream_gets_pings_even_before_the_backends_headers() {
    let (site, sandbox) = (Site::start(|_| {}), Sandbox::new());
    let proxy = start_proxy(&sandbox, &site.url.replace("/mcp", ""), &[]);
    let talk = Talk::new(Api::Messages, true, Api::Messages.shop());
    let mut replies = [1, 2, 3].map(|count| {
        let reply = talk.send(&proxy);
        wait_until("the backend's request", || site.requests().len() == count);
        reply
    });
    let (requests, head) =
        (site.requests(), "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n");
    requests[0].write(head);
    replies.iter_mut().for_each(|reply| assert_eq!(reply.message().json["type"], "ping"));
    requests[1].write(&format!("{head}data: {{\"type\":\"message_stop\"}}\n\n"));
    assert_eq!(replies[1].message().json["type"], "message_stop");
    requests[2].reply(400, "", r#"{"error":{"message":"Too long"}}"#);
    assert_eq!(replies[2].message().json["error"]["message"], "Too long");
}

#[test]
fn a_backend_may_answer_a_stream_whole_or_the_reverse() {
    let rig = Rig::deferring();
    for (api, is_streamed) in every_way() {
        let reply = wire::Reply::new(
            api,
            0,
            &[think("Hm"), say("Hi"), wrapped(TRACK, r#"{"id":1}"#)],
            &json!({}),
        );
        let piece = if is_streamed {
            Piece::Fail(200, reply.body)
        } else {
            Piece::Stream(reply.events.concat())
        };
        let heard = rig.play(&mut Talk::new(api, is_streamed, api.shop()), [vec![piece]]);
        assert_eq!(
            (heard.words.as_str(), heard.calls),
            ("Hi", vec![(TRACK.into(), json!({"id": 1}))])
        );
    }
}

#[test]
fn calls_survive_odd_deltas() {
    let rig = Rig::deferring();
    let chunk = |call: &str| {
        format!(
            "data: {{\"id\":\"c\",\"choices\":[{{\"delta\":{{\"tool_calls\":[{call}]}}}}]}}\n\n"
        )
    };
    let stream = [
        // The same index for both, a name that is repeated, and a character cut in two.
        r#"{"index":0,"id":"a","function":{"name":"Bash","arguments":"{\"id\":\"\ud83d"}}"#,
        r#"{"index":0,"id":"","function":{"name":"Bash","arguments":"\ude00\"}"}}"#,
        r#"{"index":0,"id":"b","function":{"name":"Bash","arguments":{"id":2}}}"#,
    ];
    let stream = stream.map(chunk).concat() + "data: [DONE]\n\n";
    let heard =
        rig.play(&mut Talk::new(Api::Chat, true, Api::Chat.shop()), [vec![Piece::Stream(stream)]]);
    assert_eq!(
        heard.calls,
        [json!("😀"), json!(2)].map(|id| ("Bash".to_owned(), json!({"id": id})))
    );
    assert_eq!(heard.ending, "tool_calls");
}

#[test]
fn chat_thinking_is_joined_and_a_call_that_is_cut_short_is_an_error() {
    let (rig, mut talk) = (Rig::deferring(), Talk::new(Api::Chat, true, Api::Chat.shop()));
    let stream = |deltas: &[Value]| {
        let chunks = deltas.iter().map(|delta| {
            format!("data: {}\n\n", json!({"id": "c", "choices": [{"delta": delta}]}))
        });
        vec![Piece::Stream(chunks.collect::<String>() + "data: [DONE]\n\n")]
    };
    let thought = |words: &str, signature: &str| json!({"thinking_blocks": [{"type": "thinking", "thinking": words, "signature": signature}]});
    let calling = |name: &str, arguments: &str| json!({"tool_calls": [{"index": 0, "id": "", "function": {"name": name, "arguments": arguments}}]});
    let searching =
        [thought("Let ", ""), thought("me", ""), thought("", "S"), calling("search_tools", "{}")];
    let heard = rig.play(
        &mut talk,
        [stream(&searching), stream(&[calling("Bash", "{}"), calling("Bash", "{}")])],
    );
    assert_eq!(
        rig.backend.last()["messages"][1]["thinking_blocks"],
        thought("Let me", "S")["thinking_blocks"]
    );
    assert_eq!(heard.called(), ["Bash", "Bash"]);

    rig.backend.script([stream(&[calling("Bash", r#"{"id":"#)])]);
    assert!(events(&talk.send(&rig.proxy).whole().1).pop().unwrap()["error"].is_object());
}
