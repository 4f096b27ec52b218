//! Anthropic's tool search: its own, and a client's.

use super::*;

const API: Api = Api::Messages;
const BM25: &str = "tool_search_tool_bm25";
const REGEX: &str = "tool_search_tool_regex";

pub fn deferred(tool: Value) -> Value {
    tool.with("defer_loading", json!(true))
}

pub fn search_tool(name: &str) -> Value {
    json!({"type": format!("{name}_20251119"), "name": name})
}

fn talk(is_streamed: bool) -> Talk {
    let mut shop = API.shop();
    shop[1]["input_examples"] = json!([{"id": 4711}]);
    let tools = [search_tool(BM25), search_tool(REGEX), shop.remove(0)];
    Talk::new(
        API,
        is_streamed,
        tools.into_iter().chain(shop.into_iter().map(deferred)).collect::<Vec<_>>(),
    )
}

fn found(result: &Value) -> Vec<&str> {
    items(&result["content"]["tool_references"])
        .map(|reference| text(&reference["tool_name"]))
        .collect()
}

#[test]
fn a_search_is_shown_in_anthropics_blocks_and_needs_no_memory() {
    for is_streamed in [true, false] {
        let (mut rig, mut talk) = (Rig::new(&[]), talk(is_streamed));
        let heard = rig.play(
            &mut talk,
            [
                vec![think("Hm."), call(BM25, json!({"query": "money back", "limit": 1}))],
                vec![think("There."), wrapped(REFUND, r#"{"id":1}"#)],
            ],
        );
        assert_eq!(
            heard.kinds(),
            ["thinking", "server_tool_use", "tool_search_tool_result", "thinking", "tool_use"]
        );
        assert_eq!(heard.reply["usage"], json!({"input_tokens": 200, "output_tokens": 20}));
        assert!(text(&heard.output[1]["id"]).starts_with("srvtoolu_"));
        assert_eq!(heard.output[1]["id"], heard.output[2]["tool_use_id"]);
        assert_eq!((found(&heard.output[2]), heard.called()), (vec![REFUND], vec![REFUND]));
        assert_eq!(
            (text(&heard.output[3]["signature"]), heard.ending.as_str()),
            ("sig_1_0", "tool_use")
        );
        assert_omits(
            &rig.backend.bodies()[0].to_string(),
            &["refund", "defer_loading", "20251119"],
        );
        assert_mentions(&rig.backend.last_result(API), &[REFUND, "4711"]);

        rig.proxy = start_proxy(&rig.sandbox, &rig.backend.url(), &[]);
        rig.play(&mut talk, [vec![say("Done.")]]);
        rig.backend.assert_each_request_extends_the_last(API);
    }
}

#[test]
fn each_input_gets_its_hits_or_its_error_code() {
    let rig = Rig::new(&[]);
    let mut talk = talk(false);
    talk.request["tools"][5]["description"] = json!("a".repeat(60));
    let cases: [(_, _, Result<&[&str], &str>); 9] = [
        (REGEX, json!({"pattern": "(?<=shop__)TRACK"}), Ok(&[TRACK])),
        (REGEX, json!({"pattern": "shop", "limit": 1}), Ok(&[REFUND])),
        (REGEX, json!({"pattern": "zebra"}), Ok(&[])),
        (BM25, json!({"query": "zebra xylophone"}), Ok(&[])),
        (REGEX, json!({"pattern": "("}), Err("invalid_tool_input")),
        (REGEX, json!({"pattern": "a".repeat(201)}), Err("invalid_tool_input")),
        (BM25, json!({"query": "a".repeat(501)}), Err("invalid_tool_input")),
        (BM25, json!({"query": "parcel", "limit": 0}), Err("invalid_tool_input")),
        (REGEX, json!({"pattern": r"^(a|aa|a)*\1(?=b)"}), Err("execution_time_exceeded")),
    ];
    for (tool, input, expected) in cases {
        talk.tell("Again");
        let heard = rig.play(&mut talk, [vec![call(tool, &input)], vec![say("Oh.")]]);
        let hits = found(&heard.output[1]);
        assert_eq!(
            heard.output[1]["content"]["error_code"].as_str().map_or(Ok(&hits[..]), Err),
            expected,
            "{input}"
        );
    }
    rig.backend.assert_each_request_extends_the_last(API);
}

#[test]
fn a_search_waits_for_the_clients_call_and_a_paused_turn_goes_on() {
    for is_streamed in [true, false] {
        let (rig, mut talk) = (Rig::new(&[]), talk(is_streamed));
        let looking = || vec![call(BM25, json!({"query": "parcel"}))];
        let heard = rig.play(&mut talk, [[looking(), vec![call("Bash", "{}")]].concat()]);
        assert_eq!(heard.kinds(), ["server_tool_use", "tool_use"]);
        let paused = rig.play(&mut talk, [(); 10].map(|()| looking()));
        assert_eq!(
            (&paused.output[0]["tool_use_id"], found(&paused.output[0])),
            (&heard.output[0]["id"], vec![TRACK])
        );
        assert_eq!(paused.ending, "pause_turn");
        assert_eq!(
            rig.play(&mut talk, [vec![wrapped(TRACK, "{}")], vec![call(TRACK, r#"{"id":1}"#)]])
                .called(),
            [TRACK]
        );
        rig.play(&mut talk, [vec![say("Done.")]]);
        rig.backend.assert_each_request_extends_the_last(API);
    }
}

#[test]
fn a_tool_that_has_gone_is_told_to_the_model() {
    let (rig, mut talk) = (Rig::new(&[]), talk(true));
    rig.play(&mut talk, [vec![call(BM25, json!({"query": "money back"}))], vec![say("Found.")]]);
    talk.request["tools"].as_array_mut().unwrap().remove(3);
    talk.tell("Go on");
    rig.play(&mut talk, [vec![say("It has gone.")]]);
    assert_mentions(&rig.backend.last_result(API), &["no longer available", REFUND]);
}

#[test]
fn claude_codes_own_search_works_on_a_plain_backend() {
    let rig = Rig::new(&[]);
    let mut talk = Talk::new(
        API,
        true,
        [API.tool("ToolSearch", "Search"), deferred(API.tool("DeferredToolPlaceholder", ""))],
    );
    talk.history().push(json!({"role": "system", "content": [{"type": "text", "text": "Deferred: refund"}], "output_config": {}}));
    rig.play(&mut talk, [vec![call("ToolSearch", "{}")]]);
    talk.history()[1]["content"] = json!("Deferred: refund");
    talk.history()[3]["content"][0]["content"] =
        json!([{"type": "tool_reference", "tool_name": REFUND}]);
    talk.request["tools"].as_array_mut().unwrap().insert(0, deferred(API.shop().remove(1)));
    let heard = rig.play(
        &mut talk,
        [vec![wrapped(REFUND, r#"{"id":1}"#), wrapped("mcp__never__loaded", "{}")]],
    );
    assert_eq!(heard.called(), [REFUND, "mcp__never__loaded"]);
    assert_mentions(&rig.backend.last_result(API), &[REFUND, "money back"]);
    rig.play(&mut talk, [vec![say("Done.")]]);
    rig.backend.assert_each_request_extends_the_last(API);
    assert_eq!(tool_names(&rig.backend.last()), ["ToolSearch", "call_tool"]);
    assert_omits(
        &rig.backend.last().to_string(),
        &["Placeholder", "tool_reference", "\"system\"", "output_config"],
    );

    // Compaction leaves the tool in `tools`, and no reference to it.
    *talk.history() = vec![json!({"role": "user", "content": "A summary"})];
    assert_eq!(
        rig.play(&mut talk, [vec![call(REFUND, "{}")], vec![call(REFUND, r#"{"id":2}"#)]]).calls,
        [(REFUND.into(), json!({"id": 2}))]
    );
}

#[test]
fn additions_and_removals_switch_tools_on_and_off() {
    let (rig, mut talk) = (Rig::new(&[]), talk(true));
    let change = |kind: &str, tool: Value| json!({"role": "system", "content": [{"type": kind, "tool": tool}]});
    rig.play(&mut talk, [vec![say("Hi")]]);
    talk.history().push(change("tool_addition", json!({"type": "tool_reference", "name": TRACK})));
    talk.history().push(change(
        "tool_addition",
        json!({"type": "tool_definition", "definition": API.tool("inline", "Brand new")}),
    ));
    assert_eq!(rig.play(&mut talk, [vec![wrapped("inline", r#"{"id":1}"#)]]).called(), ["inline"]);
    assert_mentions(
        &rig.backend.last()["messages"][2].to_string(),
        &["where a parcel is", "Brand new"],
    );

    talk.history().extend(
        [TRACK, "Bash"]
            .map(|name| change("tool_removal", json!({"type": "tool_reference", "name": name}))),
    );
    let attempts = vec![
        wrapped(TRACK, r#"{"id":1}"#),
        call("Bash", "{}"),
        call(BM25, json!({"query": "parcel"})),
    ];
    let heard = rig.play(&mut talk, [attempts, vec![say("Gone.")]]);
    assert_eq!((heard.called(), found(&heard.output[1])), (vec![], vec![]));
    rig.backend.assert_each_request_extends_the_last(API);
}

#[test]
fn invalid_requests_are_refused_as_anthropic_refuses_them() {
    let rig = Rig::new(&[]);
    let (search, refund) = (search_tool(BM25), deferred(API.tool(REFUND, "Refund")));
    for (tools, cause) in [
        (json!([deferred(search.clone()), refund]), "At least one tool must be non-deferred"),
        (
            json!([search, refund.clone().with("cache_control", json!({"type": "ephemeral"}))]),
            "cache_control",
        ),
        (
            json!([search, refund.clone().with("input_examples", json!([{"id": "x"}]))]),
            "input_examples",
        ),
        (json!([search, refund.clone().with("input_schema", json!(7))]), "invalid"),
        (json!([search, refund, refund]), "unique"),
        (json!([search.clone().with("name", json!("other"))]), BM25),
        (json!([search, deferred(json!({"type": "computer_toolset_20260801"}))]), "configs"),
        (json!({}), "tools: must be an array"),
    ] {
        let mut talk = talk(true);
        talk.request["tools"] = tools;
        assert_mentions(&talk.refusal(&rig.proxy, 400), &[cause]);
    }
    let mut talk = talk(true);
    talk.history()[0]["content"] = json!([{"type": "tool_result", "tool_use_id": "srvtoolu_1"}]);
    assert_mentions(&talk.refusal(&rig.proxy, 400), &["srvtoolu_1"]);
    assert_eq!(rig.backend.bodies(), Vec::<Value>::new());
}

#[test]
fn a_cache_breakpoint_stays_one_and_goes_when_the_client_moves_it() {
    let (rig, mut talk) = (Rig::new(&[]), talk(false));
    let markers = || rig.backend.last().to_string().matches("cache_control").count();
    rig.play(&mut talk, [(); 10].map(|()| vec![call(BM25, json!({"query": "parcel"}))]));
    for at in [18, 19] {
        talk.history().truncate(2);
        talk.history()[1]["content"][at]["cache_control"] = json!({"type": "ephemeral"});
        rig.play(&mut talk, [vec![say("Done.")]]);
        assert_eq!(markers(), 1);
        talk.history()[1]["content"][at].as_object_mut().unwrap().remove("cache_control");
        talk.tell("Go on");
        rig.play(&mut talk, [vec![say("Bye.")]]);
        assert_eq!(markers(), 0);
    }
}
