//! Dropping a query stops its work, and leaves its conversation sound.

use std::io::Read;

use super::*;

/// Polls `query` until `condition` holds, and drops it.
async fn drop_when(mut query: Query<'_>, what: &str, condition: impl Fn() -> bool) {
    tokio::select! {
        () = async { while query.next().await.is_some() {} } => panic!("the query ended"),
        () = until(what, condition) => {}
    }
}

#[tokio::test]
async fn a_servers_call_is_cancelled_and_the_model_is_told() {
    let lab = Lab::new();
    let (notes, fixture) = lab.server(notebook());
    let options =
        lab.options(Api::Messages).mcp_server("notes", notes).tool(lab.tool("put", "", ""));
    let mut conversation = Agent::start(options.allowed_tools(["*"])).await.unwrap().conversation();
    let calls = vec![wrapped("notes__add", steps([Step::AwaitGate])), wrapped("own__put", "{}")];
    lab.backend.script([calls, done()]);
    drop_when(conversation.query("Write."), "the call", || {
        !fixture.received("tools/call").is_empty()
    })
    .await;
    until("its cancellation", || !fixture.received("notifications/cancelled").is_empty()).await;

    assert_eq!(Log::of(conversation.query("Never mind.")).await.answer(), "Done.");
    let results = calls_and_results(Api::Messages, &lab.backend.last()).1;
    assert_mentions(&results[0].1, &["may or may not have run"]);
    assert_mentions(&results[1].1, &["was not run"]);
    assert!(lab.ran().is_empty() && fixture.received("tools/call").len() == 1);
    drop(conversation);
    until("the server to stop", || !fixture.is_running()).await;
}

#[tokio::test]
async fn an_in_process_call_is_dropped() {
    let (lab, held) = (Lab::new(), Arc::new(()));
    let weak = Arc::downgrade(&held);
    let hang = Tool::new("hang", "", move |_: Value| {
        let held = weak.upgrade();
        async move {
            std::future::pending::<()>().await;
            Ok(format!("{held:?}"))
        }
    });
    let agent =
        Agent::start(lab.options(Api::Chat).tool(hang).allowed_tools(["hang"])).await.unwrap();
    lab.backend.script([vec![call("hang", "{}")]]);
    drop_when(agent.query("Hang."), "the call", || Arc::strong_count(&held) == 2).await;
    until("its end", || Arc::strong_count(&held) == 1).await;
}

#[tokio::test]
async fn a_call_does_not_start_before_its_message_is_passed() {
    let lab = Lab::new();
    lab.backend.script([vec![call("own__put", "{}")]]);
    let mut query = query(
        "Write.",
        lab.options(Api::Chat).tool(lab.tool("put", "", "")).allowed_tools(["own"]),
    );
    while !matches!(next(&mut query).await.unwrap(), Event::ToolCall { .. }) {}
    tokio::time::sleep(10 * POLL_INTERVAL).await;
    assert!(lab.ran().is_empty());
}

#[tokio::test]
async fn the_backends_request_is_closed() {
    let (lab, site) = (Lab::new(), Site::start(|_| {}));
    let options = lab.options_for(toolscout::Backend::new(&site.url, "model"));
    drop_when(query("Think.", options), "the request", || !site.requests().is_empty()).await;
    let stream = site.requests().remove(0).stream;
    stream.set_nonblocking(true).unwrap();
    until("the connection to close", || matches!((&*stream).read(&mut [0]), Ok(0))).await;
}
