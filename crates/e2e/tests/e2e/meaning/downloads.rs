//! What is fetched from the hub, and what waits for it.

use super::*;

#[test]
fn a_stalled_download_delays_nothing_and_search_turns_hybrid_after_it() {
    let (mut sandbox, hub) = with_hub_model(HUB_MODEL);
    sandbox.env("HF_HUB_DOWNLOAD_TIMEOUT", FOREVER_MS / 1000);
    hub.state().stalls = true;
    let mut client = sandbox.connect();
    assert_eq!(client.list().tool_names(), OWN_TOOLS);
    assert_eq!(client.search("add a note").hits()[0], "notes__add");
    wait_until("the download", || hub.asked_for(WEIGHTS) == 1);
    assert_eq!(client.list().tool_names(), OWN_TOOLS);
    assert!(!is_hybrid(&mut client));
    assert_eq!(client.echo("notes__add").tool, "add");
    assert_eq!(status(&sandbox)["ranking"], "lexical");

    hub.state().stalls = false;
    wait_until("hybrid search", || is_hybrid(&mut client));
    assert_eq!(status(&sandbox)["ranking"], "hybrid");
    assert_eq!(hub.asked_for(WEIGHTS), 1);
}

#[test]
fn a_gateway_that_ends_during_a_download_leaves_no_part_of_it() {
    let (sandbox, hub) = with_hub_model(HUB_MODEL);
    hub.state().stalls = true;
    let mut client = sandbox.connect();
    client.search("add a note");
    wait_until("the third file", || sandbox.files_under("home").len() == 4);
    assert!(client.close().success());
    hub.state().stalls = false;
    let mut names: Vec<_> = sandbox
        .files_under("home")
        .iter()
        .map(|path| path.file_name().unwrap().to_owned())
        .collect();
    names.sort();
    assert_eq!(names, ["config.json", "main", "tokenizer.json"]);
}

#[test]
fn after_a_timeout_only_a_pull_tries_again_at_once() {
    let (mut sandbox, hub) = with_hub_model(HUB_MODEL);
    sandbox.env("HF_HUB_DOWNLOAD_TIMEOUT", 2);
    hub.state().stalls = true;
    assert_mentions(&assert_search_is(&sandbox, "lexical").stderr, &["cannot download"]);
    hub.state().stalls = false;
    assert_mentions(&assert_search_is(&sandbox, "lexical").stderr, &["model pull"]);
    sandbox.env("HF_HUB_DOWNLOAD_TIMEOUT", FOREVER_MS / 1000);
    sandbox.run(&["model", "pull", HUB_MODEL]).expect_code(0);
    assert_search_is(&sandbox, "hybrid");
}

#[test]
fn offline_nothing_is_fetched_and_what_was_pulled_is_used() {
    let (mut sandbox, hub) = with_hub_model(HUB_MODEL);
    sandbox.env("HF_HUB_OFFLINE", "1");
    assert_search_is(&sandbox, "lexical");
    assert!(!is_hybrid(&mut sandbox.connect()));
    let refusal = sandbox.run(&["model", "pull", HUB_MODEL]).expect_code(1).stderr;
    assert_mentions(&refusal, &[HUB_MODEL, "HF_HUB_OFFLINE"]);
    assert_eq!(hub.asked_for("GET"), 0);

    sandbox.env("HF_HUB_OFFLINE", "0");
    sandbox.run(&["model", "pull", HUB_MODEL]).expect_code(0);
    only_file(&sandbox, "home/.cache/huggingface/hub/models--example--tiny/snapshots", WEIGHTS);
    sandbox.env("HF_HUB_OFFLINE", "1");
    assert_search_is(&sandbox, "hybrid");
    assert_eq!(hub.asked_for("GET"), 3);
}

#[test]
fn only_the_chosen_model_is_fetched() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    let hub = hub::Hub::serving(&mut sandbox);
    status(&sandbox);
    sandbox.run(&["search", "--model", "none", "note"]).expect_code(0);
    assert_eq!(hub.asked_for("GET"), 0);

    sandbox.run(&["search", "note"]).expect_code(0);
    sandbox.run(&["search", "заметка"]).expect_code(0);
    assert!(hub.asked_for("GET") > 0);
    assert_eq!(hub.asked_for("/all-MiniLM-L6-v2/"), hub.asked_for("GET"));

    sandbox.run(&["search", "--model", "multilingual", "note"]).expect_code(0);
    assert_eq!(hub.asked_for("/paraphrase-multilingual-MiniLM-L12-v2/"), 1);
}

#[test]
fn the_token_goes_only_with_models_that_may_be_private() {
    let (mut sandbox, hub) = with_hub_model("english");
    sandbox.env("HF_TOKEN", "fake-token");
    assert_search_is(&sandbox, "lexical");
    assert_eq!((hub.asked_for("GET"), hub.asked_for("fake-token")), (1, 0));
    sandbox.run(&["model", "pull", HUB_MODEL]).expect_code(0);
    assert_eq!(hub.asked_for("Bearer fake-token"), 3);
}

#[test]
fn a_failed_download_is_tried_again_without_a_restart() {
    let (sandbox, hub) = with_hub_model(HUB_MODEL);
    hub.state().hangs_up = true;
    let mut client = sandbox.connect();
    client.search("add a note");
    wait_until("the failure", || sandbox.log().contains("cannot download"));
    assert!(!is_hybrid(&mut client));
    hub.state().hangs_up = false;
    wait_until("hybrid search", || is_hybrid(&mut client));
}
