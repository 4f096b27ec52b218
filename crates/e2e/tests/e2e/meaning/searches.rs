//! Searches with a model in a folder.

use super::*;

#[test]
fn status_and_explain_say_which_ranking_is_in_force() {
    let (mut sandbox, _) = with_folder_model(notebook());
    assert_eq!(status(&sandbox)["ranking"], "lexical");
    let signals = assert_search_is(&sandbox, "hybrid").json()["hits"][0]["signals"].take();
    assert!(signals["summary"].as_f64() > Some(0.0) && signals["words"].as_f64() > Some(0.0));
    assert_eq!(status(&sandbox)["ranking"], "hybrid");
    assert_mentions(&sandbox.run(&["status"]).stdout, &["hybrid"]);
    let table = sandbox.run(&["search", "--explain", "add a note"]).expect_code(0).stdout;
    assert_mentions(&table, &["hybrid", "notes__add", "summary +"]);

    sandbox.setting("model", json!("none"));
    assert_eq!(assert_search_is(&sandbox, "lexical").json()["hits"][0]["signals"]["summary"], 0.0);
    assert_eq!(status(&sandbox)["ranking"], "lexical");
    assert!(!is_hybrid(&mut sandbox.connect()));
}

#[test]
fn with_cached_vectors_the_first_search_is_hybrid() {
    // More tools than a search would wait to have encoded.
    let (sandbox, _) = with_folder_model(serving([notebook().tools, reports(60)].concat()));
    assert_search_is(&sandbox, "hybrid");
    assert!(is_hybrid(&mut sandbox.connect()));
}

#[test]
fn only_changed_tools_are_encoded_again() {
    let tools = [notebook().tools, reports(30)].concat();
    let (sandbox, _) = with_folder_model(serving(tools.clone()));
    let cached_bytes = || vector_cache(&sandbox).metadata().unwrap().len();
    assert_search_is(&sandbox, "hybrid");
    let all = cached_bytes();
    assert_search_is(&sandbox, "hybrid");
    assert_eq!(cached_bytes(), all);

    let mut changed = tools;
    changed[1] = tool("find", "Find a keyword in the notebook");
    let mut client = sandbox.connect();
    client.call("notes__add", steps([Step::ReplaceTools(changed)])).echo();
    wait_until("the new description", || {
        client.search("select:notes__find").text.contains("keyword in the notebook")
    });
    assert!(is_hybrid(&mut client));
    let added = cached_bytes() - all;
    assert!(added > 0 && added < all / 20, "{added} bytes on top of {all}");
}

#[test]
fn a_changed_model_gets_vectors_of_its_own() {
    let (sandbox, _) = with_folder_model(notebook());
    let before = assert_search_is(&sandbox, "hybrid").stdout;
    TinyBert::new(2).save(&sandbox.path("model")).unwrap();
    let after = assert_search_is(&sandbox, "hybrid").stdout;
    assert_ne!(after, before);
    std::fs::remove_dir_all(sandbox.path("toolscout/cache/models")).unwrap();
    assert_eq!(assert_search_is(&sandbox, "hybrid").stdout, after);
}

#[test]
fn odd_queries_get_a_useful_answer() {
    let letters = tool("letters", &"a".repeat(60));
    let (sandbox, _) = with_folder_model(serving([notebook().tools, vec![letters]].concat()));
    assert_search_is(&sandbox, "hybrid");
    let mut client = sandbox.connect();
    let mut search = |query: &str| client.call_listed("search_tools", json!({"query": query}));
    for empty in ["", " \n\t"] {
        assert_mentions(&search(empty).failure(), &["empty"]);
    }
    for wordless in ["🎉🚀", "👩‍👩‍👧 ❤️", "?!", "\0"] {
        assert_mentions(&search(wordless).text(), &["no match", "notes"]);
    }
    assert_mentions(&search(&"add a note ".repeat(200_000)).text(), &["notes__add"]);
    for huge in ["x", "é", "🎉", "[SEP] "].map(|piece| piece.repeat(300_000)) {
        assert!(search(&huge).text().len() < 2000);
    }
    assert_mentions(&search(r"regex:(a|aa)+\1(?=%)").failure(), &["too much work", "keywords"]);
    assert!(is_hybrid(&mut client));
}

#[test]
fn the_encoder_is_given_the_mended_query() {
    let send = tool("send", "Send a message to a channel");
    let (sandbox, _) = with_folder_model(serving([notebook().tools, vec![send]].concat()));
    let found = sandbox.run(&["search", "--explain", "--json", "msg chanel"]).expect_code(0).json();
    assert_eq!(found["explain"]["ranking"], "hybrid");
    assert_eq!(found["explain"]["readAs"], "message channel");
    assert_eq!(found["hits"][0]["name"], "notes__send");
}

#[test]
fn an_english_model_sits_out_a_query_in_another_script() {
    let forecast = tool("forecast", "查询城市的天气预报");
    let (sandbox, _) = with_folder_model(serving([notebook().tools, vec![forecast]].concat()));
    assert_search_is(&sandbox, "hybrid");
    let search = |flags: &[&str]| {
        let args = [&["search", "--explain", "--json"], flags, &["Paris 的天气预报"]].concat();
        sandbox.run(&args).expect_code(0).json()
    };
    assert_eq!(search(&[])["hits"][0]["name"], "notes__forecast");
    assert_eq!(search(&[]), search(&["--model", "none"]));
}
