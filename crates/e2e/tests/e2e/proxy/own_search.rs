//! Clients that know nothing of search.

use super::*;

const EXACT: &str = r#"{"id": 123456789012345678901234567890, "note": "caf\u00e9 😀"}"#;

#[test]
fn the_client_gets_the_real_call_and_nothing_of_the_search() {
    for (api, is_streamed) in every_way() {
        let (rig, mut talk) = (Rig::deferring(), Talk::new(api, is_streamed, api.shop()));
        let heard = rig.play(
            &mut talk,
            [
                vec![think("Hm."), say("Looking."), search("money back")],
                vec![
                    think("There."),
                    say("Found it."),
                    wrapped(REFUND, EXACT),
                    call("Bash", r#"{"id":2}"#),
                    call(TRACK, r#"{"id":3}"#),
                ],
            ],
        );
        assert_eq!(heard.called(), [REFUND, "Bash", TRACK]);
        assert_verbatim(&heard.raw.replace("\\\"", "\"").replace("\\\\", "\\"), EXACT);
        assert_eq!(heard.words.replace('\n', ""), "Looking.Found it.");
        assert_omits(&heard.raw, &["search_tools", "call_tool"]);
        assert_mentions(&heard.raw, &["Hm.", "There."].map(|words| &words[words.len() / 2..]));
        assert_eq!(heard.reply["extra"], 1);

        assert_eq!(tool_names(&rig.backend.last()), ["Bash", "search_tools", "call_tool"]);
        assert_mentions(
            &rig.backend.last_result(api),
            &[&format!("# {REFUND} (call_tool)"), "id: int"],
        );
        assert_eq!(rig.backend.last()["unheard_of"], json!([1]));
        assert_eq!(rig.play(&mut talk, [vec![say("Done.")]]).words, "Done.");
        rig.backend.assert_each_request_extends_the_last(api);
    }
}

#[test]
fn a_call_that_lacks_an_argument_goes_back_twice_and_then_to_the_client() {
    for (api, is_streamed) in every_way() {
        let (rig, mut talk) = (Rig::deferring(), Talk::new(api, is_streamed, api.shop()));
        let heard = rig
            .play(&mut talk, [vec![wrapped(REFUND, "{}")], vec![wrapped(REFUND, r#"{"id":1}"#)]]);
        assert_eq!(heard.calls, [(REFUND.into(), json!({"id": 1}))]);
        assert_mentions(
            &rig.backend.last_result(api),
            &["Missing required arguments: id", "id: int"],
        );

        let heard = rig.play(&mut talk, [(); 3].map(|()| vec![call(TRACK, r#"{"other":1}"#)]));
        assert_eq!(heard.calls, [(TRACK.into(), json!({"other": 1}))]);
        rig.backend.assert_each_request_extends_the_last(api);
    }
}

#[test]
fn wrapped_calls_are_read_as_models_write_them() {
    let (rig, mut talk) = (Rig::deferring(), Talk::new(Api::Chat, true, Api::Chat.shop()));
    let heard = rig.play(
        &mut talk,
        [vec![
            wrapped("shop__issue_refund", r#""{\"id\": 1}""#),
            wrapped("track_parcel", r#"{"id": 2}"#),
            wrapped("Bash", r#"{"id": 3}"#),
        ]],
    );
    assert_eq!(
        heard.calls,
        [(REFUND, 1), (TRACK, 2), ("Bash", 3)]
            .map(|(name, id)| (name.to_owned(), json!({"id": id})))
    );

    for (bad, advice) in [
        (wrapped("issue_refunds", "{}"), REFUND),
        (call("call_tool", json!({"name": REFUND, "id": 1})), "inside \"arguments\""),
        (call("call_tool", r#"{"name": "#), "no valid JSON"),
        (
            call("call_tool", json!({"name": REFUND, "arguments": {"a": 1}, "id": 1})),
            "inside \"arguments\"",
        ),
        (wrapped(REFUND, "[1]"), "JSON object"),
        (search("select:Bash"), "called directly: Bash"),
    ] {
        talk.tell("Again");
        assert_eq!(rig.play(&mut talk, [vec![bad], vec![say("Oh.")]]).calls, []);
        assert_mentions(&rig.backend.last_result(Api::Chat), &[advice]);
    }
}

#[test]
fn a_search_beside_a_call_of_the_clients_is_answered_in_the_next_request() {
    for (api, is_streamed) in every_way() {
        let (rig, mut talk) = (Rig::deferring(), Talk::new(api, is_streamed, api.shop()));
        assert_eq!(
            rig.play(&mut talk, [vec![search("parcel"), call("Bash", r#"{"id":1}"#)]]).called(),
            ["Bash"]
        );
        rig.play(&mut talk, [vec![say("Done.")]]);
        assert_mentions(&calls_and_results(api, &rig.backend.last()).1[0].1, &[TRACK]);
        rig.backend.assert_each_request_extends_the_last(api);
    }
}

#[test]
fn endless_searching_ends_in_a_pause() {
    for (api, is_streamed) in every_way() {
        let (rig, mut talk) = (Rig::deferring(), Talk::new(api, is_streamed, api.shop()));
        let heard = rig.play(&mut talk, [(); 10].map(|()| vec![search("parcel")]));
        assert_eq!(heard.ending, ["pause_turn", "incomplete", "length"][api as usize]);
    }
}

#[test]
fn the_model_reads_the_answers_to_many_searches_at_once() {
    for api in APIS {
        let (rig, mut talk) = (Rig::deferring(), Talk::new(api, true, api.shop()));
        let rounds = [vec![search("parcel"); 12], vec![wrapped(TRACK, r#"{"id":1}"#)]];
        assert_eq!(rig.play(&mut talk, rounds).called(), [TRACK]);
    }
}

#[test]
fn append_adds_found_tools_in_the_order_of_their_finding() {
    for api in APIS {
        let rig = Rig::new(&["--tool-search", "true", "--load", "append"]);
        let mut talk = Talk::new(api, true, api.shop());
        let heard = rig.play(
            &mut talk,
            [
                vec![search("select:track_parcel")],
                vec![search("select:issue_refund")],
                vec![call(REFUND, "{}")],
            ],
        );
        assert_eq!(heard.called(), [REFUND]);
        rig.play(&mut talk, [vec![say("Done.")]]);
        assert_eq!(tool_names(&rig.backend.bodies()[0]), ["Bash", "search_tools"]);
        assert_eq!(tool_names(&rig.backend.last()), ["Bash", "search_tools", TRACK, REFUND]);
        assert_eq!(rig.backend.last()["tools"][3], api.shop()[1]);
    }
}

#[test]
fn native_leaves_references_to_the_backend() {
    let rig = Rig::new(&["--tool-search", "true", "--load", "native"]);
    let replies = || [vec![search("select:issue_refund")], vec![call(REFUND, r#"{"id":1}"#)]];
    assert_eq!(
        rig.play(&mut Talk::new(Api::Messages, true, Api::Messages.shop()), replies()).called(),
        [REFUND]
    );
    let request = rig.backend.last();
    assert_eq!(
        request["messages"][2]["content"][0]["content"],
        json!([{"type": "tool_reference", "tool_name": REFUND}])
    );
    assert_eq!(
        request["tools"][2],
        Api::Messages.shop().remove(1).with("defer_loading", json!(true))
    );

    assert_eq!(
        rig.play(&mut Talk::new(Api::Responses, true, Api::Responses.shop()), replies()).called(),
        [REFUND]
    );
    let item = json!({"type": "additional_tools", "role": "developer", "tools": [Api::Responses.shop()[1]]});
    assert_eq!(rig.backend.last()["input"][3], item);
}

#[test]
fn a_call_that_broke_off_at_the_clients_limit_is_not_tried_again() {
    for api in APIS {
        let (rig, mut talk) = (Rig::deferring(), Talk::new(api, true, api.shop()));
        talk.request[if api == Api::Responses { "max_output_tokens" } else { "max_tokens" }] =
            json!(10);
        let heard = rig.play(&mut talk, [vec![call("call_tool", r#"{"name": "mcp"#)]]);
        assert_eq!(heard.ending, ["max_tokens", "incomplete", "length"][api as usize]);
        assert_eq!(rig.backend.bodies().len(), 1);
    }
}

#[test]
fn a_call_without_arguments_is_an_empty_object_for_the_client_and_in_the_history() {
    for api in [Api::Responses, Api::Chat] {
        let clock = json!({"name": "mcp__sky__clock", "description": "Tell the time"});
        let clock = match api {
            Api::Chat => json!({"type": "function", "function": clock}),
            _ => clock.with("type", json!("function")),
        };
        let (rig, mut talk) = (Rig::deferring(), Talk::new(api, true, [clock]));
        let heard = rig.play(&mut talk, [vec![search("time")], vec![call("mcp__sky__clock", "")]]);
        assert_eq!(heard.calls, [("mcp__sky__clock".into(), json!({}))]);
        rig.play(&mut talk, [vec![say("Noon.")]]);
        let history = rig.backend.last()[api.history_key()].to_string();
        assert_mentions(&history, &[r#""arguments":"{}""#]);
        assert_omits(&history, &[r#""arguments":"""#]);
    }
}

#[test]
fn usage_gives_the_size_of_the_context_and_beside_it_the_cost_of_all_rounds() {
    for (api, is_streamed) in every_way() {
        let usage = |input: u64, output: u64| match api {
            Api::Messages => json!({"input_tokens": input, "output_tokens": output}),
            Api::Responses => {
                json!({"input_tokens": input, "output_tokens": output, "total_tokens": input + output})
            }
            Api::Chat => {
                json!({"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output})
            }
        };
        let (rig, mut talk) = (Rig::deferring(), Talk::new(api, is_streamed, api.shop()));
        let rounds = [vec![search("parcel")], vec![search("refund")], vec![say("Found.")]];
        let heard = rig.play(&mut talk, rounds);
        assert_eq!(heard.reply["usage"], usage(100, 30).with("all_rounds", usage(300, 30)));
        talk.tell("Thanks");
        assert_eq!(rig.play(&mut talk, [vec![say("Bye.")]]).reply["usage"], usage(100, 10));
    }
}
