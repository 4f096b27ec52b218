//! What agents really type.

use toolscout_search::{Index, Match, Query};

use crate::{hits, index_of};

fn index() -> Index {
    index_of(&[
        ("github", "create_issue", "Create an issue in a repository"),
        ("github", "close_issue", "Close an issue in a repository"),
        ("github", "label_issue", "Label an issue in a repository"),
        ("github", "assign_issue", "Assign an issue in a repository"),
        ("github", "lock_issue", "Lock an issue in a repository"),
        ("github", "pin_issue", "Pin an issue in a repository"),
        ("github", "merge", "Merge a pull request"),
        ("chat", "post", "Send a message to a channel"),
        ("ops", "pods", "List the pods of a Kubernetes cluster"),
        ("ops", "tables", "List the tables of a database"),
        ("web", "browse", "Open a URL"),
        ("web", "edit", "Open a file"),
    ])
}

#[track_caller]
fn assert_read(cases: &[(&str, &str, &str)]) {
    let index = index();
    for &(query, read_as, first) in cases {
        assert_eq!(index.search(&Query::parse(query), 5).read_as, read_as);
        assert_eq!(hits(&index, query)[0], first, "{query}");
    }
}

#[test]
fn abbreviations_are_spelled_out() {
    assert_read(&[
        ("PR", "pull request", "github__merge"),
        ("list k8s", "list kubernetes", "ops__pods"),
        ("list db?", "list database?", "ops__tables"),
    ]);
}

#[test]
fn typos_are_mended_but_short_words_are_left_alone() {
    assert_read(&[
        ("mesage", "message", "chat__post"),
        ("list databsae", "list database", "ops__tables"),
        ("list kuberentis", "list kubernetes", "ops__pods"),
        ("assing issue", "assign issue", "github__assign_issue"),
        ("lost pods", "lost pods", "ops__pods"),
    ]);
}

#[test]
fn a_value_stands_for_its_kind() {
    assert_eq!(hits(&index(), "open https://example.com/a")[0], "web__browse");
    assert_eq!(hits(&index(), "open budget.csv")[0], "web__edit");
}

#[test]
fn every_tool_named_in_a_query_comes_back_whatever_the_limit() {
    let index = index();
    let query = "pin_issue, lock_issue chat__post mcp__ops__pods `ops__tables` and web__edit.";
    let named = [
        "github__pin_issue",
        "github__lock_issue",
        "chat__post",
        "ops__pods",
        "ops__tables",
        "web__edit",
    ];
    assert_eq!(hits(&index, query), named);
    assert_eq!(index.search(&Query::parse(query), 1).quality, Match::Good);
}

#[test]
fn the_second_need_of_a_sentence_is_not_crowded_out() {
    let index = index();
    let one_need = hits(&index, "create issue in github repository send");
    assert_ne!(one_need[1], "chat__post");
    let two_needs = hits(&index, "create issue in github repository and then send it");
    assert_eq!(two_needs[..2], ["github__create_issue", "chat__post"]);
}
