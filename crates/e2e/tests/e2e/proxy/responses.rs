//! What only the Responses API has.

use super::hosted::deferred;
use super::*;

const API: Api = Api::Responses;

fn shop(tool: Value) -> Value {
    json!({"type": "namespace", "name": "mcp__shop", "description": "Mind the till", "tools": [tool]})
}

fn refund() -> Value {
    API.tool("issue_refund", "Give a customer their money back")
}

#[test]
fn hosted_search_gives_both_items_and_restores_the_namespace() {
    for is_streamed in [true, false] {
        let tools = [
            json!({"type": "tool_search"}),
            shop(deferred(refund())),
            deferred(API.tool("forecast", "Weather")),
        ];
        let (rig, mut talk) = (Rig::new(&[]), Talk::new(API, is_streamed, tools.clone()));
        let heard = rig.play(
            &mut talk,
            [
                vec![call("tool_search", json!({"query": "money back"}))],
                vec![wrapped(REFUND, r#"{"id":1}"#)],
            ],
        );
        assert_eq!(heard.kinds(), ["tool_search_call", "tool_search_output", "function_call"]);
        assert_eq!(
            (&heard.output[0]["execution"], &heard.output[0]["call_id"]),
            (&json!("server"), &Value::Null)
        );
        assert_eq!(heard.output[0]["arguments"], json!({"query": "money back"}));
        assert_eq!(heard.output[1]["tools"], json!([tools[1]]));
        assert_eq!(
            (text(&heard.output[2]["namespace"]), heard.called()),
            ("mcp__shop", vec!["issue_refund"])
        );
        assert_eq!(heard.reply["tools"], json!(tools));
        rig.play(&mut talk, [vec![say("Done.")]]);
        rig.backend.assert_each_request_extends_the_last(API);
        assert_eq!(tool_names(&rig.backend.last()), ["tool_search", "call_tool"]);
    }
}

#[test]
fn a_clients_search_may_bring_tools_that_it_never_declared() {
    let search = json!({"type": "tool_search", "execution": "client", "description": "Mine", "parameters": {"type": "object"}});
    let (rig, mut talk) = (Rig::new(&[]), Talk::new(API, true, [search]));
    let heard = rig.play(&mut talk, [vec![call("tool_search", json!({"query": "refund"}))]]);
    let asked = &heard.output[0];
    assert_eq!(
        (text(&asked["type"]), text(&asked["execution"]), &asked["arguments"]),
        ("tool_search_call", "client", &json!({"query": "refund"}))
    );
    talk.history().push(json!({"type": "tool_search_output", "call_id": asked["call_id"], "execution": "client", "tools": [shop(deferred(refund()))]}));
    talk.history().push(json!({"type": "additional_tools", "role": "developer", "tools": [API.tool("late", "Came late")]}));
    let heard =
        rig.play(&mut talk, [vec![wrapped(REFUND, r#"{"id":1}"#), wrapped("late", r#"{"id":2}"#)]]);
    assert_eq!(
        (text(&heard.output[0]["namespace"]), heard.called()),
        ("mcp__shop", vec!["issue_refund", "late"])
    );
    assert_mentions(
        &rig.backend.last()["input"].to_string(),
        &[REFUND, "Mind the till", "Came late"],
    );
    rig.play(&mut talk, [vec![say("Done.")]]);
    rig.backend.assert_each_request_extends_the_last(API);
    assert_omits(
        &rig.backend.last().to_string(),
        &["namespace", "additional_tools", "tool_search_output", "defer_loading"],
    );
}

#[test]
fn namespaces_and_custom_tools_work_without_any_search() {
    let patch = json!({"type": "custom", "name": "apply_patch", "format": {"type": "grammar", "syntax": "lark", "definition": "start: PATCH"}});
    for is_streamed in [true, false] {
        let (mut rig, mut talk) = (
            Rig::new(&[]),
            Talk::new(API, is_streamed, [patch.clone(), API.tool(REFUND, "The same name, flat")]),
        );
        talk.history().insert(
            0,
            json!({"type": "additional_tools", "role": "developer", "tools": [shop(refund())]}),
        );
        rig.play(&mut talk, [vec![say("Hi")]]);
        let sent = rig.backend.last();
        let names = tool_names(&sent);
        assert!(
            names[..2] == ["apply_patch", REFUND]
                && names[2].starts_with(REFUND)
                && names[2] != REFUND,
            "{names:?}"
        );
        assert_mentions(&sent["tools"][0]["parameters"].to_string(), &["start: PATCH"]);

        talk.tell("Go");
        let heard = rig.play(
            &mut talk,
            [vec![
                call("apply_patch", json!({"input": "a\n\"b\""})),
                call(names[2], "{}"),
                call(REFUND, "{}"),
            ]],
        );
        assert_eq!(
            (text(&heard.output[0]["type"]), text(&heard.output[0]["input"])),
            ("custom_tool_call", "a\n\"b\"")
        );
        assert_eq!(
            (text(&heard.output[1]["namespace"]), heard.output[2].get("namespace")),
            ("mcp__shop", None)
        );
        talk.history().push(json!({"type": "custom_tool_call_output", "call_id": heard.output[0]["call_id"], "output": "patched"}));
        rig.proxy = start_proxy(&rig.sandbox, &rig.backend.url(), &[]);
        rig.play(&mut talk, [vec![say("Done.")]]);
        assert_eq!(rig.backend.last_result(API), "patched");
        rig.backend.assert_each_request_extends_the_last(API);

        talk.tell("Again");
        let misnamed = call("apply_patch", json!({"patch": "a"}));
        assert_eq!(rig.play(&mut talk, [vec![misnamed], vec![say("Oh.")]]).kinds(), ["message"]);
        assert_mentions(&rig.backend.last_result(API), &["\"input\""]);
    }
}

#[test]
fn a_response_with_hidden_rounds_cannot_be_gone_on_from() {
    for is_streamed in [true, false] {
        let (rig, mut talk) = (Rig::deferring(), Talk::new(API, is_streamed, API.shop()));
        let heard = rig.play(&mut talk, [vec![search("parcel")], vec![say("Found.")]]);
        talk.request["previous_response_id"] = heard.reply["id"].clone();
        assert_mentions(&talk.refusal(&rig.proxy, 400), &["previous_response_id", "store: true"]);

        let mut talk = Talk::new(API, is_streamed, API.shop());
        talk.request["store"] = json!(true);
        rig.play(&mut talk, [vec![say("Hi")]]);
        assert_eq!(rig.backend.last()["tools"], json!(API.shop()));
    }
}

#[test]
fn a_path_loads_its_whole_namespace() {
    let tools: Vec<_> =
        (0..8).map(|number| deferred(API.tool(&format!("t{number}"), ""))).collect();
    let namespace = shop(json!(null)).with("tools", json!(tools));
    let (rig, mut talk) =
        (Rig::new(&[]), Talk::new(API, true, [json!({"type": "tool_search"}), namespace.clone()]));
    let heard = rig.play(
        &mut talk,
        [vec![call("tool_search", json!({"paths": ["mcp__shop"]}))], vec![say("Hi")]],
    );
    assert_eq!(heard.output[1]["tools"], json!([namespace]));
}

#[test]
fn items_are_told_apart_however_a_backend_numbers_them() {
    let pieces =
        [think("Hm"), say("Hi"), wrapped(TRACK, r#"{"id":1}"#), call("Bash", r#"{"id":2}"#)];
    let regular = events(&wire::Reply::new(API, 0, &pieces, &json!({})).events.concat());
    let is_done = |event: &Value| event["type"] == "response.output_item.done";
    let last = regular.len() - 1;

    // llama.cpp: no indices, no ids on calls, and every item ends last.
    let mut llama = regular.clone();
    llama[..last].sort_by_key(is_done);
    for event in &mut llama {
        event.as_object_mut().unwrap().remove("output_index");
        if let Some(call) = event.get_mut("item").filter(|item| item["type"] == "function_call") {
            call.as_object_mut().unwrap().remove("id");
        }
    }
    // Ollama: one index, a message that never ends, and another order at the end.
    let mut ollama = regular.clone();
    ollama[last]["response"]["output"].as_array_mut().unwrap().rotate_left(2);
    ollama.retain(|event| !(is_done(event) && event["item"]["type"] == "message"));
    ollama
        .iter_mut()
        .filter_map(|event| event.get_mut("output_index"))
        .for_each(|index| *index = json!(0));
    // vLLM: other ids at the end, and an item that was never streamed.
    let mut vllm = regular;
    vllm.retain(|event| event["output_index"] != 0);
    let last = vllm.last_mut().unwrap();
    *last = parse(&last.to_string().replace("_0_", "_new_"));

    let rig = Rig::deferring();
    for stream in [llama, ollama, vllm] {
        rig.backend.script([vec![Piece::Stream(
            stream.iter().map(|event| format!("data: {event}\n\n")).collect(),
        )]]);
        let body = Talk::new(API, true, API.shop()).send(&rig.proxy).whole().1;
        let heard = events(&body);
        let output = &heard.last().unwrap()["response"]["output"];
        let names: Vec<_> = items(output).filter_map(|item| item["name"].as_str()).collect();
        assert_eq!((names, items(output).count()), (vec![TRACK, "Bash"], 4), "{body}");
        assert_eq!(heard.iter().filter(|event| is_done(event)).count(), 4, "{body}");
        assert_omits(&body, &["call_tool"]);
    }
}

#[test]
fn a_function_may_be_named_like_the_search() {
    let tools =
        [json!({"type": "tool_search"}), API.tool("tool_search", "Mine"), deferred(refund())];
    let (mut rig, mut talk) = (Rig::new(&[]), Talk::new(API, true, tools));
    let searching = vec![call("tool_search_", json!({"query": "money back"}))];
    let heard = rig.play(&mut talk, [searching, vec![call("tool_search", "{}")]]);
    assert_eq!(heard.kinds(), ["tool_search_call", "tool_search_output", "function_call"]);
    rig.proxy = start_proxy(&rig.sandbox, &rig.backend.url(), &[]);
    rig.play(&mut talk, [vec![say("Done.")]]);
    let sent = rig.backend.last();
    assert_eq!(tool_names(&sent), ["tool_search_", "tool_search", "call_tool"]);
    assert_eq!(
        [&sent["input"][1]["name"], &sent["input"][3]["name"]],
        ["tool_search_", "tool_search"]
    );
}
