use proptest::prelude::*;
use serde_json::json;
use toolscout_search::{Form, Index, Match, Query};

use crate::{catalog_of, hits, index_of, seeded};

fn index() -> Index {
    index_of(&[
        ("github", "create_issue", "Create a new issue in a GitHub repository"),
        ("github", "getHTTPHeaders", "Show the response's fields"),
        ("gitlab", "create_issue", "Create a new issue in a GitLab project"),
        ("slack", "post_message", "Send a message to a channel"),
        ("slack", "list_users", "List the people of a café"),
        ("web", "search", "Look something up online"),
        ("ru", "one", "Отправляет сообщение в канал"),
        ("ja", "one", "チャンネルにメッセージを送信します"),
        ("zh", "one", "查询城市的天气预报"),
    ])
}

#[test]
fn words_are_found_in_any_of_their_forms() {
    let index = index();
    for (query, expected) in [
        ("gitlab create issue", "gitlab__create_issue"),
        ("sending messages?", "slack__post_message"),
        ("http header", "github__getHTTPHeaders"),
        ("ＣＡＦＥ", "slack__list_users"),
        ("сообщения каналов", "ru__one"),
        ("ﾒｯｾｰｼﾞ送信", "ja__one"),
        ("明天北京天气怎么样", "zh__one"),
    ] {
        assert_eq!(hits(&index, query).first().map(String::as_str), Some(expected), "{query}");
    }
}

#[test]
fn arguments_and_hints_are_searched_by_words_and_by_pattern() {
    let index = Index::new(catalog_of(&json!([
        {"name": "a", "inputSchema": {"properties": {"postalCode": {}}}},
        {"name": "b", "inputSchema": {"properties": {"x": {"$ref": "#/$defs/X"}}, "$defs": {"X": {"description": "an invoice"}}}},
        {"name": "c", "_meta": {"anthropic/searchHint": "grep"}},
    ])).into());
    for (word, expected) in [("postal", "a"), ("invoice", "b"), ("grep", "c")] {
        assert_eq!(hits(&index, word), [expected]);
        assert_eq!(hits(&index, &format!("regex:{word}")), [expected]);
    }
}

#[test]
fn a_tool_named_in_the_query_comes_first_but_a_plain_word_names_none() {
    let index = index();
    assert_eq!(hits(&index, "create a github issue, then `list_users`")[0], "slack__list_users");
    assert_eq!(
        hits(&index, "create_issue on gitlab")[..2],
        ["gitlab__create_issue", "github__create_issue"]
    );
    assert_eq!(hits(&index, "search slack channel messages")[0], "slack__post_message");
}

#[test]
fn a_required_word_filters() {
    let index = index();
    assert_eq!(hits(&index, "+slack people"), ["slack__list_users", "slack__post_message"]);
    assert_eq!(hits(&index, "+git +issue"), ["github__create_issue", "gitlab__create_issue"]);
    assert_eq!(index.search(&Query::parse("+jira issue"), 5).quality, Match::None);
}

#[test]
fn patterns_follow_python() {
    let index = index();
    for (pattern, expected) in [
        ("(?<!git)LAB|^slack__p", vec!["slack__post_message"]),
        (r"(?P<l>o)(?P=l)k", vec!["web__search"]),
        (r"online\Z", vec!["web__search"]),
        (r"^web__s[[e]{,1}arch", vec!["web__search"]),
        (r"\<online", vec![]),
    ] {
        assert_eq!(hits(&index, &format!("regex:{pattern}")), expected, "{pattern}");
    }
}

#[test]
fn a_bad_pattern_is_refused_with_its_reason() {
    let index = index_of(&[("s", "t", &"a".repeat(5000))]);
    for (pattern, reason) in
        [("(", "invalid"), (&"a".repeat(201), "200"), (r"(a|aa)+(a*)\2(?=[^a])", "too much work")]
    {
        let form = index.search(&Query::Regex(pattern.into()), 5).form;
        assert!(matches!(&form, Form::Invalid(why) if why.contains(reason)), "{form:?}");
    }
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn select_gives_each_name_once_however_it_is_padded(
        names in prop::collection::vec("[ab_é]{1,3}", 1..8),
        keyword in " ?(select|SELECT): ?",
        comma in "[\"'`]? ?[,\n] ?[\"'`]?",
    ) {
        let mut once = names.clone();
        let mut seen = std::collections::HashSet::new();
        once.retain(|name| seen.insert(name.clone()));
        prop_assert_eq!(Query::parse(&(keyword + &names.join(&comma))), Query::Select(once));
    }

    #[test]
    fn any_query_gives_ordered_hits(query in r"(select:|regex:|\+)?(\PC|issue| |[(\[\\{,+*])*") {
        let results = index().search(&Query::parse(&query), 5);
        prop_assert!(results.hits.is_sorted_by(|a, b| a.score >= b.score));
        prop_assert!(results.hits.iter().all(|hit| (0.0..=1.0).contains(&hit.score)));
    }
}
