//! Histories and results that outgrow the context.

use super::*;

fn reading(lab: &Lab, api: Api, tokens: usize) -> Options {
    lab.options(api)
        .tool(lab.tool("read", "", &filler(tokens)).always_load(true))
        .allowed_tools(["own"])
}

fn read() -> Vec<Piece> {
    vec![call("own__read", "{}")]
}

fn compactions(log: &Log) -> usize {
    log.count(|event| matches!(event, Event::Compacted { .. }))
}

#[tokio::test]
async fn a_window_that_is_smaller_than_was_said_is_summarised_when_the_backend_refuses() {
    for api in APIS {
        let lab = Lab::new();
        lab.backend.limit_context(5000, "It was read.");
        let log = lab.play(reading(&lab, api, 3000), [read(), read(), done()]).await;
        assert_eq!((log.answer(), compactions(&log), lab.ran().len()), ("Done.", 1, 2));
    }
}

#[tokio::test]
async fn each_backends_words_for_a_full_context_bring_a_summary() {
    for message in [
        "The engine prompt length 40000 exceeds the max_model_len 32768",
        "The decoder prompt (length 40000) is longer than the maximum model length of 32768",
        "Input length (40000 tokens) exceeds the maximum allowed length (32762 tokens)",
    ] {
        let lab = Lab::new();
        let too_long = Piece::Fail(400, json!({"error": {"message": message}}).to_string());
        let replies = [read(), read(), vec![too_long], vec![say("It was read.")], done()];
        let log = lab.play(reading(&lab, Api::Chat, 1000), replies).await;
        assert_eq!((log.answer(), compactions(&log)), ("Done.", 1));
    }
}

#[tokio::test]
async fn what_no_summary_can_shorten_is_an_error() {
    let lab = Lab::new();
    lab.backend.limit_context(2000, "It was read.");
    let log = lab.play(reading(&lab, Api::Chat, 3000), [read()]).await;
    assert!(matches!(log.end, Err(Error::ContextFull(_))) && compactions(&log) == 0, "{log:#?}");
}

#[tokio::test]
async fn a_reply_that_is_no_summary_replaces_nothing_and_runs_nothing() {
    let lab = Lab::new();
    let too_long = Piece::Fail(
        400,
        json!({"error": {"code": "context_length_exceeded", "message": "no"}}).to_string(),
    );
    let no_summary = vec![say("One more page."), call("own__read", "{}")];
    let log =
        lab.play(reading(&lab, Api::Chat, 10), [read(), read(), vec![too_long], no_summary]).await;
    assert!(matches!(log.end, Err(Error::ContextFull(_))));
    assert_eq!((compactions(&log), lab.ran().len()), (0, 2));
}

#[tokio::test]
async fn the_model_gets_the_start_of_a_huge_result_and_the_program_all_of_it() {
    let lab = Lab::new();
    let options = reading(&lab, Api::Chat, 5000).env("MAX_MCP_OUTPUT_TOKENS", "1000");
    let log = lab.play(options, [read(), done()]).await;
    assert_eq!(log.outputs()[0].text(), filler(5000));
    let shown = lab.backend.last_result(Api::Chat);
    assert!((3000..5000).contains(&shown.len()), "{}", shown.len());
    assert_mentions(&shown, &["The call ran", "more bytes"]);
}

#[tokio::test]
async fn text_before_an_image_is_cut_too_and_the_image_kept() {
    let image = json!({"type": "image", "mimeType": "image/png", "data": "iVBORw0K"});
    let result = json!({"content": [{"type": "text", "text": filler(5000)}, image]}).to_string();
    for api in [Api::Messages, Api::Responses] {
        let (lab, output) = (Lab::new(), toolscout::Output::from_json(&result).unwrap());
        let shot = Tool::new("shot", "", move |_: Value| std::future::ready(Ok(output.clone())));
        let options = lab.options(api).tool(shot).allowed_tools(["shot"]);
        lab.play(options.env("MAX_MCP_OUTPUT_TOKENS", "100"), [vec![call("shot", "{}")], done()])
            .await
            .answer();
        let shown = lab.backend.last_result(api);
        assert!(shown.len() < 1000, "{shown}");
        assert_mentions(&shown, &["more bytes", "iVBORw0K"]);
    }
}
