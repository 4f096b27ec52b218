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
    }
}

#[test]
fn a_stored_response_goes_on_from_its_last_round() {
    for is_streamed in [true, false] {
        let (rig, mut talk) = (Rig::deferring(), Talk::new(API, is_streamed, API.shop()));
        let heard = rig.play(&mut talk, [vec![search("parcel")], vec![say("Found.")]]);
        talk.request["previous_response_id"] = heard.reply["id"].clone();
        talk.history().truncate(1);
        rig.play(&mut talk, [vec![say("Done.")]]);
        assert_eq!(
            (
                text(&rig.backend.last()["previous_response_id"]),
                tool_names(&rig.backend.last()).len()
            ),
            ("resp_1", 4)
        );
    }
}
