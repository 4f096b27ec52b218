//! Any text is a query, whose hits are ordered, distinct and can be shown.

#![no_main]

use std::sync::LazyLock;

use toolscout_search::{Answer, AnswerBudget, Catalog, Index, Query, catalog_file};

const CATALOG: &str = r#"{"servers":[
    {"name":"github","tools":[
        {"name":"create_issue","description":"Create a new issue in a repository",
         "inputSchema":{"properties":{"repoURL":{"type":"string","description":"Where it is"}}}},
        {"name":"getHTTPHeaders","description":"Show the fields of a café's response"}]},
    {"name":"chat","tools":[
        {"name":"create_issue","description":"Отправляет сообщение в канал"},
        {"name":"post.message","description":"チャンネルにメッセージを送信します"}]}]}"#;

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let servers = catalog_file::read(CATALOG, |_, skipped| panic!("{skipped}")).unwrap();
    Index::new(Catalog::new(servers).into())
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let results = &INDEX.search(&Query::parse(text), 5);
    assert!(results.hits.is_sorted_by(|a, b| a.score >= b.score));
    for (rank, hit) in results.hits.iter().enumerate() {
        assert!((0.0..=1.0).contains(&hit.score));
        assert!(results.hits[..rank].iter().all(|earlier| earlier.tool != hit.tool));
    }
    let (catalog, budget) = (INDEX.catalog(), AnswerBudget::default());
    let answer = Answer { catalog, results, max_results: 3, budget, outages: &[] }.render();
    assert!(!answer.is_empty());
    if let Some(best) = results.hits.first() {
        assert!(answer.contains(catalog[best.tool].name()), "{answer}");
    }
});
