//! Callers of one HTTP gateway share its model.

use super::*;

#[test]
fn one_callers_long_encoding_holds_up_no_search_of_another() {
    let (mut sandbox, _) = with_folder_model(notebook());
    assert_search_is(&sandbox, "hybrid");
    let tokens = json!({"one": "fake-token-one", "two": "fake-token-two", "six": "fake-token-six"});
    sandbox.setting("http", json!({"tokens": tokens}));
    let service = sandbox.serve_http("0", &[]);
    let [one, two, cached] = ["one", "two", "six"]
        .map(|name| service.client(Era::Modern, tokens[name].as_str().unwrap()));
    let search = |client: &HttpClient, query: &str| {
        let params = json!({"name": "search_tools", "arguments": {"query": query}});
        client.send("tools/call", params).message().text()
    };
    // An encoding cannot end while its cache is locked.
    let cache = std::fs::File::open(vector_cache(&sandbox)).unwrap();
    cache.lock().unwrap();
    for client in [&one, &two] {
        client.call("notes__add", steps([Step::ReplaceTools(reports(60))])).message().echo();
        wait_until("the new tools", || search(client, "+notes").contains("notes__report_59"));
        assert_mentions(&search(client, "sales of a region"), &["notes__report_"]);
        assert_omits(&search(client, STRANGE_WORD), &["notes__"]);
    }
    assert_mentions(&search(&cached, STRANGE_WORD), &["notes__"]);

    cache.unlock().unwrap();
    wait_until("hybrid search", || search(&two, STRANGE_WORD).contains("notes__"));
}
