//! Whole tasks, in each dialect and each way of loading.

use toolscout::Definition;

use super::*;

const WINDOW: usize = 10_000;
const LEDGER_TEXT: &str = "Read one page of the accounting ledger";

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Page {
    /// Counted from the oldest
    number: u8,
}

/// 100 servers with 100 tools each, no two of which do the same.
fn ten_thousand() -> impl Iterator<Item = Tool> {
    const VERBS: [&str; 10] = [
        "create", "delete", "list", "update", "archive", "export", "merge", "share", "lock",
        "rename",
    ];
    const THINGS: [&str; 10] = [
        "invoice", "ticket", "contact", "branch", "playlist", "shipment", "survey", "coupon",
        "device", "lesson",
    ];
    (0..10_000).map(|number| {
        let (server, verb, thing) = (format!("site{}", number / 100), VERBS[number / 10 % 10], THINGS[number % 10]);
        let definition = Definition::new(format!("{verb}_{thing}"), format!("{verb} a {thing} at {server}"))
            .server(server)
            .input_schema(json!({"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}));
        Tool::from_definition(definition, move |input: Value| async move { Ok(format!("tool {number} got {input}")) })
    })
}

async fn finish_a_long_task(api: Api, load: Load) {
    let lab = Lab::new();
    lab.backend.limit_context(WINDOW, "Both pages of the ledger are read.");
    let (notes, fixture) = lab.server(notebook());
    let ledger = Tool::new("read_ledger", LEDGER_TEXT, |page: Page| async move {
        Ok(format!("page {}: {}", page.number, filler(3700)))
    });
    let options = lab
        .options_for(lab.model(api).load(load))
        .context_window(WINDOW)
        .tools(ten_thousand())
        .tool(ledger.server("books"))
        .mcp_server("notes", notes)
        .allowed_tools(["mcp__books__*", "mcp__site*", "notes"]);
    let run = |name, input: &str| {
        vec![if load == Load::Wrap { wrapped(name, input) } else { call(name, input) }]
    };
    let note = r#"{"text":"archived","amount":123456789012345678901234567890}"#;
    let replies = [
        vec![think("Where is it?"), say("Looking."), search("accounting ledger")],
        run("books__read_ledger", r#"{"number":1}"#),
        run("books__read_ledger", r#"{"number":2}"#),
        vec![search("+site42 archive an invoice")],
        run("site42__archive_invoice", r#"{"id":7}"#),
        vec![search("add a note to the notebook")],
        run("notes__add", note),
        vec![search("accounting ledger")],
        done(),
    ];
    let log = lab.play(options, replies).await;

    assert_eq!((log.answer(), log.end.as_ref().unwrap().turns), ("Done.", 9));
    let best: Vec<_> = log.searches().iter().map(|loaded| &*loaded[0]).collect();
    assert_eq!(
        best,
        ["books__read_ledger", "site42__archive_invoice", "notes__add", "books__read_ledger"]
    );
    assert!(log.searches().iter().all(|loaded| loaded.len() <= 5));
    let outputs = log.outputs();
    assert!(outputs[1].text().starts_with("page 2") && outputs.iter().all(|it| !it.is_error()));
    assert_eq!(outputs[2].text(), r#"tool 4240 got {"id":7}"#);
    assert_verbatim(text(&parse(&outputs[3].text())["request"]), note);
    assert_eq!(fixture.received("tools/call").len(), 1);
    assert!(!fixture.is_running());

    // The fourth request asks for the summary, and the fifth goes on from it.
    let bodies: Vec<_> = lab.backend.bodies().iter().map(Value::to_string).collect();
    let has_ledger: Vec<_> =
        bodies.iter().map(|body| body.contains("Counted from the oldest")).collect();
    assert_eq!(has_ledger[..5], [false, true, true, true, false]);
    assert_eq!(has_ledger.last(), Some(&true));
    assert_mentions(&bodies[4], &["Do the task.", "Both pages", "page 2"]);
    assert_omits(&bodies[4], &["page 1"]);
    assert_eq!(log.count(|event| matches!(event, Event::Compacted { .. })), bodies.len() - 9);
    let is_native = bodies[1].contains("tool_reference") || bodies[1].contains("additional_tools");
    assert_eq!(is_native, load == Load::Native);
}

#[tokio::test]
async fn a_task_over_ten_thousand_tools_crosses_a_compaction_on_messages() {
    finish_a_long_task(Api::Messages, Load::Wrap).await;
    finish_a_long_task(Api::Messages, Load::Native).await;
}

#[tokio::test]
async fn a_task_over_ten_thousand_tools_crosses_a_compaction_on_responses() {
    finish_a_long_task(Api::Responses, Load::Wrap).await;
    finish_a_long_task(Api::Responses, Load::Native).await;
}

#[tokio::test]
async fn a_task_over_ten_thousand_tools_crosses_a_compaction_on_chat() {
    finish_a_long_task(Api::Chat, Load::Wrap).await;
    finish_a_long_task(Api::Chat, Load::Append).await;
}

#[tokio::test]
async fn a_conversation_keeps_its_found_tools_and_the_prompt_cache() {
    for (api, is_streamed) in every_way() {
        let lab = Lab::new();
        let options = lab
            .options_for(lab.model(api).param("stream", is_streamed).header("x-team", "blue"))
            .tool(lab.tool("flip", "Toss a coin", "heads"))
            .allowed_tools(["own"])
            .system_prompt("Be fair.")
            .append_system_prompt("Be quick.")
            .include_partial_messages(true);
        let mut conversation = Agent::start(options).await.unwrap().conversation();
        let flip = || vec![think("Now."), wrapped("own__flip", "{}")];
        lab.backend.script([
            vec![search("toss a coin")],
            flip(),
            vec![say("Heads, ça va.")],
            flip(),
            done(),
        ]);
        let first = Log::of(conversation.query("Toss.")).await;
        assert_eq!(Log::of(conversation.query("Again.")).await.answer(), "Done.");

        assert_eq!(lab.ran(), ["flip {}"; 2]);
        lab.backend.assert_each_request_extends_the_last(api);
        let pieces = first
            .pick(|event| if let Event::TextDelta(text) = event { Some(&**text) } else { None });
        assert_eq!(pieces.concat(), if is_streamed { first.answer() } else { "" });
        let usage = first.end.unwrap().usage;
        assert_eq!((usage.input_tokens, usage.output_tokens), (300, 30));
        let (request, system) = (&lab.backend.site.requests()[0], "Be fair.\n\nBe quick.");
        assert_eq!(
            (request.header("authorization"), request.header("x-team")),
            (&*format!("Bearer {KEY}"), "blue")
        );
        match api {
            Api::Messages => assert_eq!(request.json["system"], system),
            Api::Responses => assert_eq!(request.json["instructions"], system),
            Api::Chat => assert_eq!(
                request.json["messages"][0],
                json!({"role": "system", "content": system})
            ),
        }
    }
}

#[tokio::test]
async fn a_backend_that_refuses_references_gets_the_wrapper() {
    for api in [Api::Messages, Api::Responses] {
        let lab = Lab::new();
        let options = lab.options_for(lab.model(api).load(Load::Native)).allowed_tools(["own"]);
        let refusal = Piece::Fail(400, json!({"error": {"message": "unknown block"}}).to_string());
        let replies =
            [vec![search("coin")], vec![refusal], vec![wrapped("own__flip", "{}")], done()];
        lab.play(options.tool(lab.tool("flip", "Toss a coin", "heads")), replies).await.answer();

        assert_eq!(lab.ran(), ["flip {}"]);
        for body in &lab.backend.bodies()[2..] {
            assert_eq!(tool_names(body), ["search_tools", "call_tool"]);
            assert_mentions(&body.to_string(), &["# own__flip (call_tool)"]);
            assert_omits(&body.to_string(), &["tool_reference", "additional_tools"]);
        }
    }
}

#[tokio::test]
async fn a_search_loads_five_tools_unless_the_model_asks_for_more() {
    let lab = Lab::new();
    let options =
        lab.options_for(lab.model(Api::Chat).load(Load::Append)).tools(ten_thousand().take(100));
    let more = call("search_tools", json!({"query": "a ticket", "max_results": 8}));
    let log = lab.play(options, [vec![search("an invoice")], vec![more], done()]).await;
    assert_eq!(log.searches().iter().map(|loaded| loaded.len()).collect::<Vec<_>>(), [5, 8]);
    assert_eq!(
        lab.backend.bodies().iter().map(|body| tool_names(body).len()).collect::<Vec<_>>(),
        [1, 6, 14]
    );
}

#[tokio::test]
async fn reads_run_side_by_side_and_writes_in_order() {
    let (lab, barrier) = (Lab::new(), Arc::new(tokio::sync::Barrier::new(2)));
    let meet = Tool::new("meet", "Wait for another", move |_: Value| {
        let barrier = barrier.clone();
        async move { Ok(format!("met as the leader: {}", barrier.wait().await.is_leader())) }
    });
    let options =
        lab.options(Api::Chat).tools([meet.read_only(true), lab.tool("put", "Write", "ok")]);
    let put = |number: u8| call("own__put", json!({"n": number}));
    let calls = vec![put(1), call("meet", "{}"), call("meet", ""), put(2), put(3)];
    lab.play(options.allowed_tools(["*"]), [calls, done()]).await.answer();
    assert_eq!(lab.ran(), [1, 2, 3].map(|number| format!(r#"put {{"n":{number}}}"#)));
    let (calls, results) = calls_and_results(Api::Chat, &lab.backend.last());
    assert_eq!(calls, results.iter().map(|(id, _)| id.clone()).collect::<Vec<_>>());
    assert_eq!(
        results.iter().map(|(_, text)| text.starts_with("met")).collect::<Vec<_>>(),
        [false, true, true, false, false]
    );
}
