//! Whatever the model does, no call is lost and each request extends the last.

use super::*;

/// A turn of the model's, and the calls that the client must get of it.
fn random_turn(dice: &mut Dice, turn: usize) -> (Vec<Vec<Piece>>, Vec<(String, Value)>) {
    let (mut rounds, mut calls) = (Vec::new(), Vec::new());
    let hidden_rounds = dice.below(3);
    for round in 0..=hidden_rounds {
        let mut pieces =
            Vec::from_iter((dice.below(2) == 0).then(|| think(&format!("Thought {turn}"))));
        pieces.extend(
            (dice.below(2) == 0 || round == hidden_rounds).then(|| say(&format!("Words {round} "))),
        );
        let hidden = [
            search("parcel"),
            search("select:issue_refund"),
            wrapped("nothing", "{}"),
            wrapped(TRACK, "{}"),
        ];
        if round < hidden_rounds {
            pieces.push(hidden[dice.below(4)].clone());
        }
        for number in 0..if round == hidden_rounds { dice.below(4) } else { 0 } {
            let (name, arguments) =
                (["Bash", REFUND, TRACK][dice.below(3)], json!({"id": turn * 10 + number}));
            pieces.extend((dice.below(4) == 0).then(|| hidden[dice.below(3)].clone()));
            pieces.push(if dice.below(3) == 0 {
                call(name, &arguments)
            } else {
                wrapped(name, &arguments)
            });
            calls.push((name.to_owned(), arguments));
        }
        rounds.push(pieces);
    }
    (rounds, calls)
}

fn converse(rig: &Rig, proxies: &[&Service], (api, is_streamed): (Api, bool), seed: usize) {
    let (mut dice, mut talk) = (Dice::seeded(seed), Talk::new(api, is_streamed, api.shop()));
    for turn in 0..30 {
        let (rounds, calls) = random_turn(&mut dice, turn);
        rig.backend.script(rounds);
        assert_eq!(
            talk.ask(proxies[dice.below(proxies.len())]).calls,
            calls,
            "seed {seed}, turn {turn}"
        );
        assert_eq!(rig.backend.unplayed(), 0);
        if calls.is_empty() {
            talk.tell("Go on");
        }
    }
}

#[test]
fn one_proxy_keeps_the_prefix() {
    for (seed, way) in every_way().enumerate() {
        let rig = Rig::deferring();
        converse(&rig, &[&rig.proxy], way, seed);
        rig.backend.assert_each_request_extends_the_last(way.0);
    }
}

#[test]
fn two_proxies_in_turn_lose_no_call() {
    for (seed, way) in every_way().enumerate() {
        let flags = ["--tool-search", "true"];
        let rig = Rig::new(&flags);
        converse(
            &rig,
            &[&rig.proxy, &start_proxy(&rig.sandbox, &rig.backend.url(), &flags)],
            way,
            seed + 10,
        );
    }
}

#[test]
fn after_a_restart_the_search_is_replayed_without_the_thinking() {
    for api in APIS {
        let (mut rig, mut talk) = (Rig::deferring(), Talk::new(api, true, api.shop()));
        rig.play(&mut talk, [vec![think("Early"), call("Bash", "{}")]]);
        rig.play(
            &mut talk,
            [vec![search("money back")], vec![think("Late"), wrapped(REFUND, r#"{"id":1}"#)]],
        );
        rig.proxy = start_proxy(&rig.sandbox, &rig.backend.url(), &["--tool-search", "true"]);
        rig.play(&mut talk, [vec![think("Fresh"), call("Bash", "{}")]]);
        rig.play(&mut talk, [vec![say("Done.")]]);
        let history = rig.backend.last()[api.history_key()].to_string();
        assert_mentions(&history, &["Early", "Fresh", &format!("select:{REFUND}"), "money back"]);
        // Only Anthropic's is signed here. Chat backends that think want thoughts before every call.
        assert_eq!(history.contains("\"Late"), api != Api::Messages, "{history}");
        assert_eq!(history.contains("I need these tools"), api == Api::Chat, "{history}");
    }
}

#[test]
fn thinking_that_the_backend_refuses_is_dropped_once_and_for_all() {
    let (rig, mut talk) = (Rig::deferring(), Talk::new(Api::Messages, true, Api::Messages.shop()));
    talk.history().push(json!({"role": "assistant", "content": [{"type": "thinking", "thinking": "Stale", "signature": "s"}, {"type": "text", "text": "Hi"}]}));
    talk.tell("Go on");
    rig.play(
        &mut talk,
        [
            vec![Piece::Fail(400, "Invalid `signature` in `thinking` block".into())],
            vec![think("Fresh"), call("Bash", "{}")],
        ],
    );
    rig.play(&mut talk, [vec![say("Done.")]]);
    assert_mentions(&rig.backend.bodies()[0].to_string(), &["Stale"]);
    assert_mentions(&rig.backend.last().to_string(), &["Fresh"]);
    assert_omits(&rig.backend.last().to_string(), &["Stale"]);
}

#[test]
fn the_clients_edits_of_a_remembered_turn_hold() {
    let (rig, mut talk) = (Rig::deferring(), Talk::new(Api::Messages, true, Api::Messages.shop()));
    rig.play(&mut talk, [vec![think("Hm"), search("parcel")], vec![wrapped(TRACK, r#"{"id":1}"#)]]);
    let blocks = talk.history()[1]["content"].as_array_mut().unwrap();
    *blocks = vec![
        blocks[1]
            .clone()
            .with("input", json!({"id": 2}))
            .with("cache_control", json!({"type": "ephemeral"})),
    ];
    rig.play(&mut talk, [vec![say("Done.")]]);
    let messages = &rig.backend.last()["messages"];
    assert_eq!(messages[1]["content"][0]["input"], json!({"query": "parcel"}));
    assert_eq!(messages[3]["content"][0]["input"], json!({"name": TRACK, "arguments": {"id": 2}}));
    assert_eq!(messages[3]["content"][0]["cache_control"]["type"], "ephemeral");
}

#[test]
fn one_callers_rounds_never_reach_anothers_history() {
    let (rig, mut talk) = (Rig::deferring(), Talk::new(Api::Chat, false, Api::Chat.shop()));
    rig.play(&mut talk, [vec![search("private words")], vec![say("Hi")]]);
    talk.tell("Go on");
    rig.backend.script([vec![say("Done.")]]);
    let other = rig.proxy.stranger().with("authorization", "Bearer other");
    assert_eq!(other.fetch("POST /v1/chat/completions", &talk.request.to_string()).whole().0, 200);
    assert_omits(&rig.backend.last().to_string(), &["private words"]);
}

#[test]
fn conversations_that_look_alike_keep_their_own_rounds() {
    let differences: [fn(&mut Talk, &str); 3] = [
        |talk, own| talk.request["system"] = json!(own),
        |talk, own| {
            talk.history()[0]["content"] = json!([{"type": "image", "source": {"data": own}}])
        },
        |talk, own| talk.history().push(json!({"role": "system", "content": own})),
    ];
    for differ in differences {
        let rig = Rig::deferring();
        let [mut first, _] = ["first", "second"].map(|own| {
            let mut talk = Talk::new(Api::Messages, true, Api::Messages.shop());
            differ(&mut talk, own);
            rig.play(&mut talk, [vec![search(&format!("{own} query"))], vec![say("Which order?")]]);
            talk
        });
        first.tell("This one");
        rig.play(&mut first, [vec![say("Done.")]]);
        assert_mentions(&rig.backend.last().to_string(), &["first query"]);
    }
}

#[test]
fn an_item_loses_its_id_with_the_reasoning_before_it() {
    let (rig, mut talk) =
        (Rig::deferring(), Talk::new(Api::Responses, true, Api::Responses.shop()));
    talk.history().extend([
        json!({"type": "reasoning", "id": "rs_1", "encrypted_content": "sealed"}),
        json!({"type": "function_call", "id": "fc_1", "call_id": "c", "name": REFUND, "arguments": "{}"}),
        json!({"type": "function_call_output", "call_id": "c", "output": "done", "namespace": "n"}),
    ]);
    rig.play(&mut talk, [vec![say("Done.")]]);
    assert_omits(&rig.backend.last()["input"].to_string(), &["sealed", "fc_1", "namespace"]);
}
