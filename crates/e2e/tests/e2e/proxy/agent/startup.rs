//! What the first turn waits for, and which tools it has.

use super::*;

#[tokio::test]
async fn a_late_server_becomes_searchable_in_the_same_query() {
    let lab = Lab::new();
    let (sky, fixture) = lab.server(gated(forecaster()));
    let options = lab.options(Api::Messages).mcp_server("sky", sky).allowed_tools(["mcp__sky"]);
    lab.backend.script([vec![search("weather")], vec![wrapped("sky__forecast", "{}")], done()]);
    let mut query = query("Will it rain?", options);
    let first = next(&mut query).await.unwrap();
    assert!(
        matches!(first, Event::Init { tool_search: true, outages, .. } if outages[0].error.is_none())
    );
    assert!(matches!(next(&mut query).await, Ok(Event::Usage(_))));
    fixture.open_gate();
    let log = Log::of(query).await;
    assert_eq!(*log.searches()[0], ["sky__forecast"]);
    assert!(!log.outputs()[0].is_error());
    lab.backend.assert_each_request_extends_the_last(Api::Messages);
}

#[tokio::test]
async fn a_search_names_a_server_that_is_down_however_tools_are_loaded() {
    for load in [Load::Wrap, Load::Native, Load::Append] {
        let lab = Lab::new();
        let options = lab
            .options_for(lab.model(Api::Messages).load(load))
            .mcp_server("sky", lab.server(dying("no licence")).0)
            .mcp_server(
                "notes",
                lab.server(Script { instructions: Some("Write in verse.".into()), ..notebook() }).0,
            );
        lab.play(options, [vec![search("add a note")], done()]).await.answer();
        assert_mentions(&lab.backend.last().to_string(), &["no licence", "Write in verse."]);
    }
}

#[tokio::test]
async fn with_search_off_the_first_turn_waits_for_servers() {
    let lab = Lab::new();
    let (notes, fixture) =
        lab.server(gated(Script { instructions: Some("Write in verse.".into()), ..notebook() }));
    let options =
        lab.options(Api::Messages).mcp_server("notes", notes).env("ENABLE_TOOL_SEARCH", "false");
    let open = async {
        until("the server to start", || fixture.starts() > 0).await;
        assert!(lab.backend.bodies().is_empty());
        fixture.open_gate();
    };
    tokio::join!(lab.play(options, [done()]), open).0.answer();
    assert_eq!(tool_names(&lab.backend.last()), ["notes__add", "notes__find"]);
    assert_mentions(text(&lab.backend.last()["system"]), &["Write in verse."]);
}

#[tokio::test]
async fn with_search_off_the_model_can_wait_for_a_late_server() {
    let lab = Lab::new();
    let (sky, fixture) = lab.server(gated(forecaster()));
    let options = lab.options(Api::Responses).mcp_server("sky", sky).allowed_tools(["sky"]);
    let options =
        options.env("ENABLE_TOOL_SEARCH", "false").env("CLAUDE_CODE_MCP_STARTUP_WAIT_MS", "0");
    lab.backend.script([
        vec![call("WaitForMcpServers", "{}")],
        vec![call("sky__forecast", "{}")],
        done(),
    ]);
    let mut query = query("Will it rain?", options);
    while !matches!(next(&mut query).await.unwrap(), Event::ToolCall { .. }) {}
    fixture.open_gate();
    assert!(Log::of(query).await.outputs().iter().all(|output| !output.is_error()));
    let bodies = lab.backend.bodies();
    assert_eq!(tool_names(&bodies[0]), ["WaitForMcpServers"]);
    assert_eq!(tool_names(&bodies[1]), ["WaitForMcpServers", "sky__forecast"]);
    assert_eq!(fixture.received("tools/call").len(), 1);
}

#[tokio::test]
async fn core_tools_are_always_loaded_and_do_not_count_towards_auto() {
    for (is_large_core, expected) in [
        (true, &["own__large", "own__small"][..]),
        (false, &["search_tools", "own__small", "call_tool"]),
    ] {
        let lab = Lab::new();
        let options = lab
            .options(Api::Chat)
            .tool(lab.tool("large", &filler(3000), "").always_load(is_large_core))
            .tool(lab.tool("small", "", "").always_load(!is_large_core))
            .env("ENABLE_TOOL_SEARCH", "auto:1");
        lab.play(options, [done()]).await.answer();
        assert_eq!(tool_names(&lab.backend.last()), expected);
    }
}

#[tokio::test]
async fn wrong_options_fail_before_anything_is_sent() {
    let lab = Lab::new();
    let chat = || lab.options(Api::Chat);
    for (options, fact) in [
        (chat().env("ENABLE_TOOL_SEARCH", "auto:101"), "ENABLE_TOOL_SEARCH"),
        (chat().env("API_TIMEOUT_MS", "soon"), "API_TIMEOUT_MS"),
        (chat().config_file(lab.home.path().join("absent.json")), "absent.json"),
        (chat().context_window(0), "context window"),
        (lab.options_for(toolscout::Backend::new("localhost", "model")), "URL"),
        (lab.options_for(lab.model(Api::Chat).key("one\r\nx-evil: two")), "header"),
        (lab.options_for(lab.model(Api::Chat).param("tools", json!([]))), "tools"),
    ] {
        let Err(Error::Config(why)) = lab.play(options, []).await.end else { panic!("{fact}") };
        assert_mentions(&why, &[fact]);
        assert_omits(&why, &["evil"]);
    }
    assert!(lab.backend.bodies().is_empty());
}

#[test]
fn a_query_outside_a_runtime_is_an_error() {
    let mut answer = std::pin::pin!(query("Hello.", Lab::new().options(Api::Chat)).answer());
    let polled =
        answer.as_mut().poll(&mut std::task::Context::from_waker(std::task::Waker::noop()));
    assert!(matches!(polled, std::task::Poll::Ready(Err(Error::NoRuntime))));
}
