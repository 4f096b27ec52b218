//! Which requests are touched, and which tools stay.

use super::*;

fn many(api: Api) -> impl Iterator<Item = Value> {
    let purpose =
        "Builds a report of the sales, refunds and open invoices of one region. ".repeat(6);
    (0..150).map(move |number| api.tool(&format!("sales_report_{number}"), &purpose))
}

#[test]
fn a_small_request_and_its_reply_pass_byte_for_byte() {
    let rig = Rig::new(&[]);
    for api in APIS {
        let body = format!(
            "{{ \"n_x\":1.000, \"tools\" : {}, \"{}\": [] }}",
            json!(api.shop()),
            api.history_key()
        );
        let stream = wire::Reply::new(api, 0, &[say("Hi")], &json!({}))
            .events
            .concat()
            .replace("\n\n", "\r\n\r\n: note\r\n\r\n");
        rig.backend.script([vec![Piece::Stream(stream.clone())]]);
        assert_eq!(
            rig.proxy.stranger().fetch(&format!("POST {}?beta=true", api.path()), &body).whole(),
            (200, stream)
        );
        let sent = rig.backend.site.requests().pop().unwrap();
        assert_eq!((sent.body, sent.target), (body, format!("POST {}?beta=true", api.path())));
    }
}

#[test]
fn other_paths_are_relayed_whether_or_not_the_urls_have_a_version() {
    let (sandbox, backend) = (Sandbox::new(), Backend::start());
    for base in ["/api", "/api/v1/"] {
        let proxy = start_proxy(&sandbox, &(backend.url() + base), &[]);
        for (path, reached) in [
            ("/v1/models", "/api/v1/models"),
            ("/models", "/api/v1/models"),
            ("/health", "/api/health"),
        ] {
            backend.script([vec![Piece::Fail(200, "listed".into())]]);
            assert_eq!(
                proxy.stranger().fetch(&format!("GET {path}"), "").whole(),
                (200, "listed".into())
            );
            assert_eq!(backend.site.requests().pop().unwrap().target, format!("GET {reached}"));
        }
        assert_eq!(proxy.stranger().fetch("GET /v1/../../secret", "").status(), 400);
    }
}

#[test]
fn by_default_many_tools_are_deferred_but_not_those_that_must_stay() {
    let mut sandbox = Sandbox::new();
    sandbox.setting("tools", json!({"sales_report_7": {"alwaysLoad": true}}));
    let rig = Rig::on(sandbox, &[]);
    for api in APIS {
        let own = ["bash", "toolscout_search_tools", "toolscout_call_tool", "chosen"]
            .map(|name| api.tool(name, "Mine"));
        let mut talk = Talk::new(api, false, own.into_iter().chain(many(api)).collect::<Vec<_>>());
        talk.request["tool_choice"] = match api {
            Api::Messages => json!({"type": "tool", "name": "chosen"}),
            Api::Responses => json!({"type": "function", "name": "chosen"}),
            Api::Chat => json!({"type": "function", "function": {"name": "chosen"}}),
        };
        let heard = rig.play(
            &mut talk,
            [vec![
                call("toolscout_call_tool", "{}"),
                call("use_tool", json!({"name": "sales_report_9", "arguments": {"id": 1}})),
            ]],
        );
        assert_eq!(heard.called(), ["toolscout_call_tool", "sales_report_9"]);
        let sent = rig.backend.last();
        assert_eq!(
            tool_names(&sent),
            [
                "bash",
                "toolscout_search_tools",
                "toolscout_call_tool",
                "chosen",
                "sales_report_7",
                "find_tools",
                "use_tool"
            ]
        );
        assert_eq!(sent["tool_choice"], talk.request["tool_choice"]);
        assert_mentions(&sent["tools"][5].to_string(), &["sales_report_1"]);
    }
}

#[test]
fn where_mcp_tools_are_marked_the_others_stay_and_so_does_the_cache_breakpoint() {
    let (rig, api, marker) = (Rig::deferring(), Api::Messages, json!({"type": "ephemeral"}));
    let tools = [
        api.tool("unheard_of", "Mine"),
        json!({"type": "web_search_20250305", "name": "web_search"}),
        api.tool(REFUND, "Refund").with("cache_control", marker.clone()),
    ];
    rig.play(&mut Talk::new(api, true, tools), [vec![say("Hi")]]);
    assert_eq!(
        tool_names(&rig.backend.last()),
        ["unheard_of", "web_search", "search_tools", "call_tool"]
    );
    assert_eq!(rig.backend.last()["tools"][3]["cache_control"], marker);
}

#[test]
fn what_cannot_be_rebuilt_is_relayed_whole_or_refused_by_name() {
    let rig = Rig::deferring();
    for (api, field, value) in [
        (Api::Responses, "previous_response_id", json!("resp_9")),
        (Api::Messages, "thread", json!({"id": "t"})),
        (Api::Chat, "n", json!(2)),
    ] {
        let mut talk = Talk::new(api, false, api.shop());
        talk.request[field] = value;
        let sent = talk.request.clone();
        rig.play(&mut talk, [vec![say("Hi")]]);
        assert_eq!(rig.backend.last(), sent);
        let search = match api {
            Api::Messages => {
                json!({"type": "tool_search_tool_bm25", "name": "tool_search_tool_bm25"})
            }
            Api::Responses => json!({"type": "tool_search"}),
            Api::Chat => continue,
        };
        talk.request["tools"] =
            json!([search, api.tool(REFUND, "Refund").with("defer_loading", json!(true))]);
        assert_mentions(&talk.refusal(&rig.proxy, 400), &[field]);
    }
}

#[test]
fn tokens_are_counted_as_the_backend_would_read_them() {
    let (rig, talk) =
        (Rig::new(&[]), Talk::new(Api::Messages, false, many(Api::Messages).collect::<Vec<_>>()));
    let count = || {
        rig.proxy
            .stranger()
            .fetch("POST /v1/messages/count_tokens", &talk.request.to_string())
            .whole()
    };
    rig.backend.script([vec![Piece::Fail(200, r#"{"input_tokens":42}"#.into())]]);
    assert_eq!(count(), (200, r#"{"input_tokens":42}"#.into()));
    assert_eq!(tool_names(&rig.backend.last()), ["search_tools", "call_tool"]);
    let estimate = parse(&count().1)["input_tokens"].as_u64().unwrap();
    assert!((200..1200).contains(&estimate), "{estimate}");
}
