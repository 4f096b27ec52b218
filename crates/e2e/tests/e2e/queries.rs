//! The four query forms, and what ranking looks at.

use crate::harness::*;

fn office() -> (Sandbox, Client) {
    let tracker = || {
        serving([
            tool("create_issue", "Create an issue in a project"),
            tool("list_issues", "List the issues of a project"),
            tool("create_issue_comment", "Create a comment on an issue, to discuss the issue"),
        ])
    };
    let schema = json!({"type": "object", "properties": {
        "threadTimestamp": {"type": "string", "description": "Parent of the reply"},
    }});
    let mut sandbox = Sandbox::new();
    sandbox.add("github", tracker());
    sandbox.add("gitlab", tracker());
    sandbox.add(
        "slack",
        serving([
            tool("send_message", "Send a message to a channel").with("inputSchema", schema),
            tool("listEmoji", "Show pictures")
                .with("_meta", json!({"anthropic/searchHint": "smiley"})),
        ]),
    );
    sandbox.add(
        "mail",
        serving([tool("send", "Send an email message"), tool("purge", "Empty the bin")]),
    );
    sandbox.add(
        "world",
        serving([
            tool("french", "Réserver un café"),
            tool("russian", "Отправляет сообщения пользователям"),
            tool("japanese", "明日の天気予報を取得します"),
            tool("chinese", "查询股票的最新价格"),
        ]),
    );
    sandbox.setting("tools", json!({"mail__purge": {"searchHint": "declutter"}}));
    let client = sandbox.connect();
    (sandbox, client)
}

#[track_caller]
fn assert_top_hits(cases: &[(&str, &str)]) {
    let (_sandbox, mut client) = office();
    for (query, expected) in cases {
        let answer = client.search(query);
        assert_eq!(answer.hits().first(), Some(expected), "{query}:\n{}", answer.text);
    }
}

#[test]
fn a_named_server_or_tool_comes_first() {
    assert_top_hits(&[
        ("gitlab create issue", "gitlab__create_issue"),
        ("github create issue", "github__create_issue"),
        ("use mail__purge to create an issue in a project", "mail__purge"),
        ("create an issue in a project with listEmoji", "slack__listEmoji"),
    ]);
}

#[test]
fn every_field_is_searched() {
    assert_top_hits(&[
        ("emoji", "slack__listEmoji"),
        ("channel", "slack__send_message"),
        ("timestamp", "slack__send_message"),
        ("parent", "slack__send_message"),
        ("smiley", "slack__listEmoji"),
        ("declutter", "mail__purge"),
    ]);
}

#[test]
fn words_match_across_forms_and_scripts() {
    assert_top_hits(&[
        ("Sending to CHANNELS?", "slack__send_message"),
        ("ｅｍｏｊｉ", "slack__listEmoji"),
        ("cafe\u{301}", "world__french"),
        ("сообщение пользователю", "world__russian"),
        ("天気を調べる", "world__japanese"),
        ("股票价格", "world__chinese"),
    ]);
}

#[test]
fn select_shows_the_named_tools_in_order_whatever_max_results_is() {
    let (_sandbox, mut client) = office();
    let query = "select:slack__send_message, mail__purge,github__list_issues";
    let text = client.call_listed("search_tools", json!({"query": query, "max_results": 1})).text();
    assert_eq!(
        Answer { text }.hits(),
        ["slack__send_message", "mail__purge", "github__list_issues"]
    );
}

#[test]
fn select_suggests_names_for_those_it_cannot_resolve() {
    let (_sandbox, mut client) = office();
    let answer = client.search("select:slack__send_mesage,mail__send,list_issues");
    assert_eq!(answer.hits(), ["mail__send"]);
    let suggestions = ["slack__send_message", "github__list_issues", "gitlab__list_issues"];
    assert_mentions(&answer.text, &suggestions);
}

#[test]
fn select_answers_when_it_resolves_nothing() {
    let (_sandbox, mut client) = office();
    assert_mentions(&client.search("select:mail__purje").text, &["mail__purge"]);
}

#[test]
fn a_plus_word_filters_by_server_or_name() {
    let (_sandbox, mut client) = office();
    let answer = client.search("+slack send email message");
    assert_eq!(answer.hits()[0], "slack__send_message");
    assert_omits(&answer.text, &["mail__send"]);
    assert_eq!(client.search("+gitlab +comment issue").hits(), ["gitlab__create_issue_comment"]);
}

#[test]
fn a_plus_word_alone_lists_a_servers_tool_names() {
    let (mut sandbox, _) = Sandbox::with_notes(notebook());
    sandbox.add("ledger", serving(reports(40)));
    let text = sandbox.connect().search("+ledger").text;
    for name in column(&json!(reports(40)), "name") {
        assert_mentions(&text, &[&name]);
    }
    assert_omits(&text, &["notes__"]);
}

#[test]
fn regex_follows_python_and_ignores_case() {
    let (_sandbox, mut client) = office();
    for (pattern, expected) in [
        ("EMPTY.*BIN", "mail__purge"),
        (r"(?<=thread)time", "slack__send_message"),
        (r"parent of", "slack__send_message"),
        (r"smile[xy]\Z", "slack__listEmoji"),
        (r"de(?P<c>c)lu(?P<t>t)(?P=t)er", "mail__purge"),
    ] {
        assert_eq!(client.search(&format!("regex:{pattern}")).hits(), [expected], "{pattern}");
    }
}

#[test]
fn a_bad_regex_is_explained() {
    let (sandbox, _) = Sandbox::with_notes(notebook());
    let mut client = sandbox.connect();
    let mut search = |pattern: &str| {
        client.call_listed("search_tools", json!({"query": format!("regex:{pattern}")}))
    };
    assert_mentions_any(&search("(note").failure(), &["parenthes", "unclosed"]);
    assert_mentions(&search(&"я".repeat(201)).failure(), &["200"]);
    search(&"я".repeat(200)).text();
}

#[test]
fn a_catastrophic_regex_does_bounded_work() {
    let tools: Vec<_> = (0..200).map(|n| tool(&format!("t{n}"), &"a".repeat(60))).collect();
    let (sandbox, _) = Sandbox::with_notes(serving(tools));
    let mut client = sandbox.connect();
    let reply = client.call_listed("search_tools", json!({"query": r"regex:(a|aa)+\1(?=%)"}));
    assert_omits(&reply.result().to_string(), &["# notes__"]);
}
